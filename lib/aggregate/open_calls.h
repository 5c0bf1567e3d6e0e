/*
 * Works out each call's total and self time, and its caller, for every aggregate. So they all
 * agree.
 *
 * The kernel reads the clock before it writes an entry or an exit, and an interrupt can come
 * between the two. Its records are then on the wrong side: inside a call whose duration has ended,
 * or before one whose duration has begun. So an interrupt's calls are held until the durations
 * around them are known, and are then counted under the call whose duration includes them.
 */
#pragma once

#include "aggregate/labels.h"
#include "event/sink.h"

/* Sums stop here, so that what a file claims never turns negative in a table. */
static inline uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* For an EVENT_LEAVE. A call with an end that was not seen is cut, and has no duration. */
static inline bool call_is_whole(const struct event *leave)
{
	return !leave->exit_lost && (!leave->call->entry_lost || leave->call->in_goroutine);
}

/* The first piece of a goroutine's call is neither whole nor cut: its last has the duration. */
static inline bool call_is_cut(const struct event *leave)
{
	return !call_is_whole(leave) && !leave->call->in_goroutine;
}

/* A sink's data for a call starts with this: see event/sink.h. */
struct open_call {
	const struct label *label; /* by its entry */
	void *tally;		   /* the aggregate's: where the call is counted */
	uint64_t inner;		   /* the aggregate's too */
	void *extra; /* the sink's, which sets it after the aggregate has entered the call */

	/* Private. */
	uint64_t below;			 /* the totals of its callees so far */
	struct open_call *replay_caller; /* of a call that was held, and is in no sink */
	struct held_calls *held;	 /* its task's; or NULL */
	uint32_t first_held;		 /* where its callees begin among those */
	uint8_t context;
	bool has_sink_caller, is_interrupt, is_held;
};

struct ended_call {
	const struct label *label; /* by its exit, which names a call whose entry was lost */
	uint64_t duration;	   /* the kernel's, if it is whole */
	uint64_t total;		   /* exactly `self` and its callees' totals */
	uint64_t self;		   /* 0 unless it is whole */
	uint32_t by;		   /* the aggregate's */
	bool is_whole, is_cut;
};

/* An aggregate's hooks. Calls nest here too, but an interrupt's may come late. */
struct call_counter {
	void (*enter)(void *aggregate, struct open_call *call, const struct open_call *caller);
	void (*leave)(void *aggregate, struct open_call *call, const struct ended_call *ended);
};

/* Set the first four members, and leave the rest zero. */
struct open_calls {
	const struct sink *sink;
	struct labeller *labeller;
	const struct call_counter *counter; /* NULL to count nothing */
	void *aggregate;

	/* Private. */
	struct map held;   /* by task */
	struct map pieces; /* the totals of goroutines' first pieces, by their entries' records */
};

void open_calls_enter(struct open_calls *calls, const struct event *enter);
/* Returns the call's self time. */
uint64_t open_calls_leave(struct open_calls *calls, const struct event *leave, uint32_t by);
void open_calls_release(struct open_calls *calls);

/* NULL for a root. */
static inline struct open_call *open_call_caller(const struct open_calls *calls,
						 struct open_call *call)
{
	return call->has_sink_caller ? (struct open_call *)((char *)call - calls->sink->call_size)
				     : call->replay_caller;
}
