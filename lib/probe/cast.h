/* Casts: finds the type that a cast names, and gives it to a value. */
#pragma once

#include "elf/source_points.h"
#include "probe/value.h"

/* Where a type's name is looked for. */
struct type_scope {
	struct kernel_types *kernel;
	const struct btf *own; /* the probed module's or program's types, or NULL */
	bool is_user;	       /* only C's own types come from the kernel */
	bool is_32_bit;
	struct debuginfo *debuginfo; /* if not NULL, `own` comes from it */
	struct source_point *point;
};

/* Adds the names that start with `start`: of structs if `keyword` is "struct", and so on. */
void cast_list_types(struct strings *names, const struct type_scope *scope, const char *keyword,
		     const char *start);
/* Applies a cast or any other step. The caller adds the position in the spec to any error. */
int value_apply(struct value *value, const struct spec_step *step, const struct type_scope *scope,
		struct error *err);
