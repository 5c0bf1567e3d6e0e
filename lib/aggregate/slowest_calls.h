/* The slowest of the single calls that it is offered, in memory that follows their limit. */
#pragma once

#include "aggregate/labels.h"
#include "base/table.h"

struct single_call {
	uint64_t duration, self;
	bool is_cut;   /* so it has no self time */
	bool is_timed; /* or else its duration is 0 */
	uint64_t start;
	const struct label *caller;
	char comm[COMM_SIZE];
	int tid, cpu;
	uint64_t place[2]; /* the owner's: where to find it again */
};

/* As cells of a table. */
static inline int64_t single_call_duration(const struct single_call *call)
{
	return call->is_timed ? (int64_t)MIN(call->duration, INT64_MAX) : NO_NUMBER;
}

static inline int64_t single_call_self(const struct single_call *call)
{
	return call->is_cut ? NO_NUMBER : (int64_t)call->self;
}

/* Set `limit`, and leave the rest zero. */
struct slowest_calls {
	size_t limit;
	VEC(struct single_call);
	uint64_t offered, cut; /* the first counts the cut ones too */
	uint64_t least;	       /* a quicker call cannot be among them */
};

/* Counts a call, and says whether it is worth adding. */
static inline bool slowest_calls_offer(struct slowest_calls *calls, uint64_t duration, bool is_cut)
{
	calls->offered++;
	calls->cut += is_cut;
	return duration >= calls->least;
}

void slowest_calls_add(struct slowest_calls *calls, const struct single_call *call);
/* Leaves at most `limit`: the slowest first, and of equal ones the earliest. */
void slowest_calls_sort(struct slowest_calls *calls);
/* It keeps its limit, and may be used again. */
void slowest_calls_release(struct slowest_calls *calls);
