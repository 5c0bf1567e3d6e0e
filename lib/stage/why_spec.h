/* What --slower-than and --errors ask for. filter/why.h has the filters. */
#pragma once

#include "base/vec.h"

struct why_spec {
	bool slow;
	uint64_t slower_than; /* in nanoseconds */
	bool errors;
	bool timed; /* every switch, wake-up and interrupt of its tasks is in the trace */
	struct strings hidden; /* the events that are there only for that, as "system:name" */
};

static inline bool why_is_asked(const struct why_spec *spec)
{
	return spec->slow || spec->errors;
}
