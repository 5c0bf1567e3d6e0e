/*
 * Finds the user stack that belongs to an event. The two are written by the same hit, on one CPU,
 * in an order that is known for each kind of event. Where a loss leaves any doubt, there is none.
 */
#pragma once

#include "capture/spool.h"
#include "model/model.h"

struct unwound;

struct join_cpu {
	uint64_t lost_at; /* the time of its last loss */
	struct unwound *last;
};

struct join {
	struct join_rules rules;
	struct map queues;	/* by task and event: the stacks that may yet be asked for */
	struct unwound *oldest; /* all of them, by time */
	struct unwound *newest;
	struct {
		VEC(struct join_cpu);
	} cpus;
};

/* In time order. */
void join_add(struct join *join, const struct sample *sample, enum user_stack_end end,
	      const uint32_t *frames, size_t depth);
void join_add_loss(struct join *join, int cpu, uint64_t ts);
/* `names` tells functions apart, for an event of the function tracer. */
enum user_stack_end join_find(struct join *join, struct names *names, const struct event *event,
			      const uint32_t **frames, size_t *depth);
/* Forgets the stacks that no event after `ts` can want. */
void join_expire(struct join *join, uint64_t ts);
void join_release(struct join *join);

/* How far apart an event and its stack can be, if a virtual CPU is descheduled between them. */
#define JOIN_WINDOW (100 * NS_PER_MS)
