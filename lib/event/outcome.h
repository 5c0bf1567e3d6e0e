/* Whether a call failed, by its return value and the type that BTF gives that. */
#pragma once

#include "event/names.h"

enum outcome_kind {
	OUTCOME_MUTE,	 /* it tells nothing: void, a bool, flags, NULL */
	OUTCOME_UNKNOWN, /* it could be an error, and was not recorded */
	OUTCOME_SUCCEEDED,
	/* It has the bits of an error, in a type that is unsigned, narrow or not known. */
	OUTCOME_SUSPECT,
	OUTCOME_FAILED, /* an int, a long or an ERR_PTR() */
};

struct outcome {
	enum outcome_kind kind;
	int error; /* positive, for the last two kinds */
};

/* `type` is NULL where it is not known. */
bool type_can_fail(const struct value_type *type);
struct outcome outcome_of(const struct value_type *type, uint64_t value, uint32_t long_size);

/* NULL where it is not known. */
const struct value_type *result_type(struct names *names, uint64_t func);
