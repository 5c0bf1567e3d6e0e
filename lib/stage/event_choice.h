/* Matches a recording's events with names and filters, as the kernel does for a live run. */
#pragma once

#include "event/filter_eval.h"
#include "stage/stage.h"

struct event_choice {
	struct stage *stage; /* it fails if a filter does not fit its event */
	const struct event_request *requests;
	size_t count;
	struct eval_machine machine;
	struct map kinds;	/* by id, for each format that has been seen */
	struct strings matched; /* the patterns that have matched one */
	struct error failure;
};

void event_choice_init(struct event_choice *choice, struct stage *stage,
		       const struct event_request *requests, size_t count);
/* `event` is an EVENT_PLAIN. */
bool event_choice_has(struct event_choice *choice, const struct event *event);
/* As a stage's `check`. */
int event_choice_check(const struct event_choice *choice, struct error *err);
void event_choice_release(struct event_choice *choice);
