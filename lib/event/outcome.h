/* Classifies a call as failed or successful, from its return value and BTF return type. */
#pragma once

#include "event/names.h"

enum outcome_kind {
	OUTCOME_NEUTRAL, /* says nothing about failure: void, bool, flags, NULL */
	OUTCOME_UNKNOWN, /* could be an error, but the value was not recorded */
	OUTCOME_SUCCEEDED,
	/* Looks like a negative errno, but the type is unsigned, narrow or unknown. */
	OUTCOME_SUSPECT,
	OUTCOME_FAILED, /* a negative errno in an int, a long or an ERR_PTR() */
};

struct outcome {
	enum outcome_kind kind;
	int error; /* the positive errno, for OUTCOME_SUSPECT and OUTCOME_FAILED */
};

/* `type` is NULL if it is unknown. */
bool type_can_fail(const struct value_type *type);
struct outcome outcome_of(const struct value_type *type, uint64_t value, uint32_t long_size);

/* Returns NULL if the type is unknown. */
const struct value_type *result_type(struct names *names, uint64_t func);
