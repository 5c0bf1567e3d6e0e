/*
 * The kernel's C types, and the locations of parameters and members. Types and names belong to the
 * struct kernel_types that they came from.
 */
#pragma once

#include "base/error.h"
#include "kernel/btf.h"

/* A type as it was declared, with its typedefs and qualifiers. */
struct ktype {
	const struct btf *btf;
	uint32_t id;
};

enum ktype_class {
	KTYPE_VOID,
	KTYPE_INT,
	KTYPE_CHAR, /* plain char; u8 and s8 are KTYPE_INT */
	KTYPE_BOOL,
	KTYPE_ENUM,
	KTYPE_POINTER,
	KTYPE_ARRAY,
	KTYPE_STRUCT, /* or union */
	KTYPE_OPAQUE, /* a struct or union that is only declared */
	KTYPE_FUNCTION,
	KTYPE_FLOAT,
};

/* A type without its typedefs and qualifiers. */
struct ktype_info {
	enum ktype_class class;
	uint32_t size; /* in bytes; 0 where it has none */
	bool is_signed;
	bool is_user;	     /* a __user pointer; few compilers record that */
	struct ktype target; /* what a pointer points to, or an array's element */
	uint32_t count;	     /* of an array; 0 if it is flexible */
};

struct ktype_info ktype_info(struct ktype type);
/* The C declaration of `name`, or the type alone if `name` is NULL. The caller frees it. */
char *ktype_spell(struct ktype type, const char *name);
/* Its name without typedefs, qualifiers and "struct". */
const char *ktype_bare_name(struct ktype type);
/* `name` has no "struct" before it. `module` may be NULL. */
int ktype_find_struct(struct ktype *type, struct kernel_types *types, const char *name,
		      const char *module, struct error *err);

struct kparameter {
	const char *name; /* may be empty */
	struct ktype type;
	/*
	 * The N of the $argN that holds its first word, or 0 if none does. A struct that is passed
	 * by value goes on in $argN+1.
	 */
	unsigned int slot;
	bool is_on_stack;
	/* Only in a description from DWARF, which lists local variables too. */
	bool is_local;
	const char *location;
};

struct kfunction {
	VEC(struct kparameter);
	struct ktype prototype; /* for ktype_spell() */
	struct ktype result;
	bool is_variadic;
};

/*
 * `name` is the symbol's own: __x64_sys_read, not sys_read. `module` is NULL for the core kernel.
 * Fails with ENODATA without BTF, ENOENT if BTF leaves the function out, and ENOTUNIQ if functions
 * of that name differ.
 */
int kfunction_find(struct kfunction *function, struct kernel_types *types, const char *name,
		   const char *module, struct error *err);
void kfunction_release(struct kfunction *function);

/* A member or an array element, and its location relative to the previous value. */
struct kmember {
	const char *name; /* NULL for an element */
	struct ktype type;
	/* The previous value is a pointer, and the offset is from the address that it holds. */
	bool is_through_pointer;
	int64_t offset;
	/*
	 * A bit-field is `bit_size` bits, `bit_offset` above the lowest of the `unit_size` bytes at
	 * `offset`. All three are 0 for anything else.
	 */
	uint32_t bit_size;
	uint32_t bit_offset;
	uint32_t unit_size;
};

/* from->name, from.name and from[index]. A failure gives the cause and the nearest members. */
int ktype_arrow(struct kmember *member, struct ktype from, const char *name, struct error *err);
int ktype_dot(struct kmember *member, struct ktype from, const char *name, struct error *err);
int ktype_index(struct kmember *member, struct ktype from, int64_t index, struct error *err);

struct kmembers {
	VEC(struct kmember);
};

/*
 * Adds the members of a struct or union, or of the one that `type` points to, with those of its
 * anonymous members in their place. Any other type has none.
 */
void ktype_members(struct kmembers *members, struct ktype type);
void kmembers_release(struct kmembers *members);
