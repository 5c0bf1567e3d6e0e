/* Applies an event filter to recorded events, as the kernel would have to live ones. */
#pragma once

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
