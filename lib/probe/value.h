/* Evaluates an argument: from its root, through members and pointers, to a typed field. */
#pragma once

#include "probe/prober.h"
#include "probe/syntax.h"
#include "probe/types.h"

struct value {
	struct probe_field field;
	struct ktype type;	 /* its btf is NULL if the type is not known */
	struct ktype pointee;	 /* after a cast to a pointer, whose own type BTF may lack */
	struct field_type usual; /* the field's type if the C type is not known */
	struct kmember member;	 /* the last member that was selected */
	unsigned int slot;	 /* the N of the $argN that is its root, or 0 */
	int64_t root_offset;	 /* the root is not the whole value, but its part from here */
	bool is_in_memory;	 /* the root or the last load gives its address */
	bool is_stack_word;	 /* a string is read through it, not from the stack itself */
	bool is_address;	 /* an array or struct was cast to a pointer: it is that address */
	bool points_to_user;
	bool is_in_32_bit_program;
};

/* A pointer to `target`, or to void if the kernel has no such type. */
struct ktype ktype_pointer_to(struct ktype target);

void value_release(struct value *value);

/* The caller adds the position in the spec to any error. */
int value_step(struct value *value, const struct spec_step *step, struct error *err);
/* For a cast. `pointee` has no btf unless it is to a pointer. */
int value_retype(struct value *value, struct ktype type, struct ktype pointee, bool is_user,
		 struct error *err);
/* Sets the field's type to `wanted`, or by default to the value's type. This may add loads. */
int value_finish(struct value *value, struct field_type wanted, struct prober *prober,
		 struct error *err);
