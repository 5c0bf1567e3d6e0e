/*
 * Matches user stack samples to ftrace events. One hit writes both, on one CPU, in an order that is
 * known for each event type. If lost samples make a match ambiguous, the event gets no stack.
 */
#pragma once

#include "event/event.h"
#include "event/names.h"
#include "source/live/spool.h"
#include "source/merge.h"

struct unwound;

struct gap {
	uint64_t from;
	uint64_t until;
};

/* Time ranges in which samples were lost, sorted and disjoint. */
struct gaps {
	VEC(struct gap);
};

struct join {
	struct join_rules rules;
	const struct merge *merge; /* the source of the events */
	struct map queues;	   /* by task and event type: the unmatched stacks */
	struct unwound *oldest;	   /* all stacks, in time order */
	struct unwound *newest;
	struct {
		VEC(struct gaps);
	} cpus;
	struct gaps anywhere;
	struct map exits[2]; /* by tid, when its sampling ended: the newer and the older ones */
	uint64_t exits_since;
	bool has_overflowed; /* a ring of stacks has been full */
};

/* Samples must be added in time order. */
void join_add(struct join *join, const struct sample *sample, enum user_stack_end end,
	      const uint32_t *frames, size_t depth);
void join_add_loss(struct join *join, int cpu, uint64_t from, uint64_t until);
/* perf stops sampling a task early in its exit, so its later events have no stack to lose. */
void join_add_exit(struct join *join, int tid, uint64_t ts);
/* A new task has this id, so an earlier exit no longer applies. */
void join_add_task(struct join *join, int tid);
/* Finds the stack of the event that the merge just returned. `names` identifies functions. */
enum user_stack_end join_find(struct join *join, struct names *names, const struct event *event,
			      const uint32_t **frames, size_t *depth);
/* Frees the stacks that are too old to match an event after `ts`. */
void join_expire(struct join *join, uint64_t ts);
void join_release(struct join *join);

/* The maximum time between an event and its stack. It allows for a descheduled virtual CPU. */
#define JOIN_WINDOW (100 * NS_PER_MS)
