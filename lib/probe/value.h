/* A value on its way from an argument's root, through members and pointers, to a typed field. */
#pragma once

#include "probe/prober.h"
#include "probe/syntax.h"
#include "probe/types.h"

struct value {
	struct probe_field field;
	struct ktype type;	 /* its btf is NULL if the type is not known */
	struct field_type usual; /* to record it as, in that case */
	struct kmember member;	 /* the last one that was taken */
	unsigned int slot;	 /* the N of the $argN that is its root, or 0 */
	bool is_in_memory;	 /* the root or the last load says where it is */
	bool is_stack_word;	 /* a string is then what it points to, not what lies there */
	bool points_to_user;
	bool is_in_32_bit_program;
};

/* A pointer to `target`, or to void if the kernel has no such type. */
struct ktype ktype_pointer_to(struct ktype target);

void value_release(struct value *value);

/* An error here is not yet blamed on a place in the spec. */
int value_step(struct value *value, const struct spec_step *step, struct error *err);
/* Gives the field the type `wanted`, or else its own. That may take more loads. */
int value_finish(struct value *value, struct field_type wanted, struct prober *prober,
		 struct error *err);
