/* The types of the running kernel and its modules, from its BTF. */
#pragma once

#include "base/dict.h"
#include "base/prototype.h"

struct btf;
struct btf_type;

struct btf_unit {
	char *module;	       /* NULL for the core kernel */
	struct btf *btf;       /* NULL if it has none */
	struct dict functions; /* struct btf_type, by name */
};

/* Each unit is loaded on first use. Initialize it with zeros. */
struct kernel_types {
	VEC(struct btf_unit);
	bool has_modules; /* every module's unit is there */
};

bool kernel_has_btf(void);
/* The core kernel's, for the caller to destroy. NULL sets errno. */
struct btf *kernel_btf_load(void);
/* Adds `btf` (or NULL) instead of loading it, and takes ownership. Add the core kernel first. */
void kernel_types_add(struct kernel_types *types, const char *module, struct btf *btf);
/* A module's types include the core kernel's. NULL if there are none. */
const struct btf *kernel_types_btf(struct kernel_types *types, const char *module);
/* Loads the unit of every module that has BTF. */
void kernel_types_load_modules(struct kernel_types *types);
/* NULL if the function has no BTF, and void if it has several that differ. */
const struct btf_type *kernel_types_function(struct kernel_types *types, const char *function,
					     const char *module);
/* False if the function has no BTF, or several that differ. The names last as long as `types`. */
bool kernel_types_prototype(struct kernel_types *types, const char *function, const char *module,
			    struct prototype *prototype);
void kernel_types_release(struct kernel_types *types);
