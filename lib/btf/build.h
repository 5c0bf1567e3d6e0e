/*
 * Adds types to BTF. Each function returns the new type's id, or -1 for one that BTF cannot
 * express. An addition may move the types and strings that are there. A name may be NULL for none.
 */
#pragma once

#include "btf/btf.h"

int btf_add_int(struct btf *btf, const char *name, size_t size, uint32_t encoding);
int btf_add_float(struct btf *btf, const char *name, size_t size);
/* A pointer, a qualifier, a typedef, a tag or a function. The last three need a name. */
int btf_add_reference(struct btf *btf, enum btf_kind kind, const char *name, int target);
int btf_add_array(struct btf *btf, int element, uint32_t count);
int btf_add_fwd(struct btf *btf, const char *name, bool is_union);

/* Each of these is followed at once by its items, for which the result is 0 or -1. */
int btf_add_struct(struct btf *btf, const char *name, uint32_t size);
int btf_add_union(struct btf *btf, const char *name, uint32_t size);
int btf_add_field(struct btf *btf, const char *name, int type, uint32_t bit_offset,
		  uint32_t bit_size);

int btf_add_enum(struct btf *btf, const char *name, uint32_t size, bool is_signed);
int btf_add_enum_value(struct btf *btf, const char *name, uint64_t value);

int btf_add_func_proto(struct btf *btf, int result);
int btf_add_func_param(struct btf *btf, const char *name, int type);

static inline int btf_add_ptr(struct btf *btf, int target)
{
	return btf_add_reference(btf, BTF_KIND_PTR, NULL, target);
}
