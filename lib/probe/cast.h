/* Casts: finds the type that a cast names, and gives it to a value. */
#pragma once

#include "probe/value.h"

/* Where a type's name is looked for. */
struct type_scope {
	struct kernel_types *kernel;
	const struct btf *own; /* the probed module's or program's types, or NULL */
	bool is_user;	       /* only C's own types come from the kernel */
	bool is_32_bit;
};

/* `name` is such as "struct sock", "__be16" or "unsigned long", with single spaces. */
int cast_find_type(struct ktype *type, const struct type_scope *scope, const char *name,
		   struct error *err);
/* Adds the names that start with `start`: of structs if `keyword` is "struct", and so on. */
void cast_list_types(struct strings *names, struct kernel_types *types, const char *keyword,
		     const char *start);
/* The caller adds the position in the spec to any error. */
int value_cast(struct value *value, const struct spec_step *cast, const struct type_scope *scope,
	       struct error *err);
