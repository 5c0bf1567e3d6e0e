/* The part of a query that names events: -e and -f. */
#pragma once

#include "stage/filter_eval.h"
#include "stage/query.h"

#define RETURN_SUFFIX "__return"

struct which_events {
	const struct query *query;
	const struct formats *formats;
	struct eval_machine machine;
	struct map kinds;	/* by id, for each format that has been asked about */
	struct strings matched; /* the patterns that have */
	bool failed;		/* a filter did not fit an event */
	struct error failure;
};

void which_events_release(struct which_events *which);

/* As -e does. A function that has only a return probe can be asked for by its own name. */
bool event_matches(const struct formats *formats, const char *pattern, const struct format *format);

/* For an EVENT_PLAIN. */
bool which_events_has(struct which_events *which, const struct event *event);
/* Whether every pattern has matched so far. If not, `err` explains, unless it is NULL. */
bool which_events_found(const struct which_events *which, struct error *err);
/* Whether an event that is yet to be seen may still lack the fields of its filter. */
bool which_events_may_fail(const struct which_events *which);
