/* What a reader asks of a recording. Every list may be empty, and is the caller's. */
#pragma once

#include "stage/why_spec.h"

/* One -e, with the -f after it. */
struct event_query {
	struct strings patterns;
	struct strings filters; /* all must hold */
};

struct query {
	struct strings roots; /* -G */
	struct strings skips; /* -g */
	struct strings only;  /* -T */
	struct strings never; /* -N */
	int depth;	      /* or 0 */
	struct {
		VEC(struct event_query);
	} events;
	struct ints pids, tids, cpus;
	struct strings comms;
	uint64_t from, to; /* in nanoseconds; both ends are in */
	/* Records of tasks and mappings pass from before `from` too, and from any CPU. */
	bool keeps_history;
	struct why_spec why; /* for the filters that come after this one */
};

#define QUERY_INIT ((struct query){.to = UINT64_MAX})

static inline bool query_is_about_nesting(const struct query *query)
{
	return query->roots.len || query->skips.len || query->depth;
}

static inline bool query_is_about_functions(const struct query *query)
{
	return query_is_about_nesting(query) || query->only.len || query->never.len;
}

static inline bool query_wants_calls(const struct query *query)
{
	return !query->events.len || query_is_about_functions(query) || why_is_asked(&query->why);
}

static inline bool query_is_empty(const struct query *query)
{
	return !query_is_about_functions(query) && !query->events.len && !query->pids.len &&
	       !query->tids.len && !query->cpus.len && !query->comms.len && !query->from &&
	       query->to == UINT64_MAX;
}

/* Of any kind: those above, or --slower-than and --errors. */
static inline bool query_has_filters(const struct query *query)
{
	return !query_is_empty(query) || why_is_asked(&query->why);
}
