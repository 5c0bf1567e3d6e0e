/* What an aggregate keeps for each open call, to tell a call's own time from its callees'. */
#pragma once

#include "event/sink.h"

/* Sums stop here, so that what a file claims never turns negative in a table. */
static inline uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* For an EVENT_LEAVE. A call with an end that was not seen is cut, and has no time. */
static inline bool call_is_whole(const struct event *leave)
{
	return !leave->exit_lost && (!leave->call->entry_lost || leave->call->in_goroutine);
}

/* The first piece of a goroutine's call is neither whole nor cut: its last has the duration. */
static inline bool call_is_cut(const struct event *leave)
{
	return !call_is_whole(leave) && !leave->call->in_goroutine;
}

/* What a call takes from its caller's self time. `below` is the sum of that for its callees. */
static inline uint64_t call_time(const struct event *leave, uint64_t below)
{
	/* The clocks of two CPUs may differ by enough for a callee to outlast its caller. */
	return call_is_whole(leave) ? MAX(leave->duration, below) : below;
}

/* A sink's data for a call: see event/sink.h. */
struct open_call {
	void *tally;	/* the aggregate's: where the call is counted */
	uint64_t below; /* the time of the whole calls under it so far */
	uint64_t inner; /* the aggregate's too */
};

/* Adds the time of the call that is ending to its caller's `below`, and returns its self time. */
static inline uint64_t open_call_end(const void *sink, const struct event *leave)
{
	struct open_call *call = sink_call(sink, leave->task);
	uint64_t took = call_time(leave, call->below);

	if (sink_depth(sink, leave->task) > 1)
		call[-1].below = sum_of(call[-1].below, took);
	return took - call->below;
}
