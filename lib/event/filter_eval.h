/* Applies an event filter to recorded events, as the kernel would have to live ones. */
#pragma once

#include "base/object.h"
#include "event/event.h"
#include "event/names.h"
#include "format/filter.h"

/* The recorded machine, as far as a filter can ask about it. */
struct eval_machine {
	struct names *names;
	int last_cpu;
};

/* Refuses a filter that needs more than a record holds: the text behind a pointer. */
int eval_check(const struct expr *expr, struct error *err);
/* `event` has the format that `expr` was parsed for. */
bool eval_holds(const struct expr *expr, const struct event *event,
		const struct eval_machine *machine);

/* What is known of a condition on operands: a bit for each of its comparisons. */
struct findings {
	uint64_t known, holds;
};

enum truth {
	TRUTH_NO,
	TRUTH_UNKNOWN,
	TRUTH_YES
};

/* Makes the comparisons of one operand. False if the value is not of the kind that they need. */
bool eval_operand(const struct operands *operands, size_t operand, struct datum value,
		  struct findings *findings);
enum truth eval_findings(const struct expr *expr, struct findings findings);
