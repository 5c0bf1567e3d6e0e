/*
 * Finds the user stack that belongs to an event. The two are written by the same hit, on one CPU,
 * in an order that is known for each kind of event. Where a loss leaves any doubt, there is none.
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

/* Times in which samples were lost. They are in order, and none touches another. */
struct gaps {
	VEC(struct gap);
};

struct join {
	struct join_rules rules;
	const struct merge *merge; /* the one that gives the events */
	struct map queues;	   /* by task and event: the stacks that may yet be asked for */
	struct unwound *oldest;	   /* all of them, by time */
	struct unwound *newest;
	struct {
		VEC(struct gaps);
	} cpus;
	struct gaps anywhere;
};

/* In time order. */
void join_add(struct join *join, const struct sample *sample, enum user_stack_end end,
	      const uint32_t *frames, size_t depth);
void join_add_loss(struct join *join, int cpu, uint64_t from, uint64_t until);
/* For the event that the merge has just given. `names` tells traced functions apart. */
enum user_stack_end join_find(struct join *join, struct names *names, const struct event *event,
			      const uint32_t **frames, size_t *depth);
/* Forgets the stacks that no event after `ts` can want. */
void join_expire(struct join *join, uint64_t ts);
void join_release(struct join *join);

/* How far apart an event and its stack can be, if a virtual CPU is descheduled between them. */
#define JOIN_WINDOW (100 * NS_PER_MS)
