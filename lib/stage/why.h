/*
 * --slower-than and --errors: the filters that judge a whole tree of calls once it has ended.
 *
 *	model -> timing -> filter -> narrow -> slow -> errors -> view
 *
 * A tree reaches the view in one piece as it ends, so trees are in the order of their ends.
 */
#pragma once

#include "model/model.h"
#include "stage/query.h"

/* What the filters have met so far. */
struct why_totals {
	uint64_t roots;		/* calls that --slower-than has judged */
	uint64_t slowest;	/* of those */
	uint64_t slow, unsplit; /* trees passed on, and those of them whose time is not split */
	uint64_t results;	/* calls whose value --errors could judge */
	uint64_t chains;
	uint64_t unknown;	 /* calls in those chains with no value */
	struct strings in_doubt; /* the first few functions of the chains that have such calls */
};

#define MAX_IN_DOUBT 100

struct why {
	struct why_spec spec; /* its list is the caller's */
	bool folds;	      /* repeats, which only suits a view that prints each call as text */
	bool shows_values;
	const struct query *query; /* or NULL; hidden events that it names show */
	const uint64_t *until;	   /* by the end, a time up to which tracing was on; or NULL */
	size_t limit, tree_limit;  /* of held.h, for tests */
	struct why_totals totals;
};

/* Each gives a sink that owns `next`, or just `next` if it is not needed. `why` must outlive it. */
struct sink *why_timing(const struct why *why, struct model *model, bool only_traced,
			struct sink *next);
struct sink *why_slow(struct why *why, struct model *model, struct sink *next);
struct sink *why_errors(struct why *why, struct model *model, struct sink *next);

/* Whether any of the events that reached the filters, if some `came`, went on to the view. */
static inline bool why_has_passed(const struct why *why, bool came)
{
	return why->spec.errors ? why->totals.chains : why->spec.slow ? why->totals.slow : came;
}

static inline void why_release(struct why *why)
{
	strings_release(&why->totals.in_doubt);
}

/* Whether an event is one that a tree keeps, if its task is in one. Any other is in no tree. */
static inline bool why_is_held(const struct event *event)
{
	return event->kind == EVENT_PLAIN && !event->task_event && !event->syscall;
}
