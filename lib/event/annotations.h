/* What filters work out about a call, and hand on with its EVENT_LEAVE. */
#pragma once

#include "base/base.h"

/* Where a call's time went. The parts add up to the whole. */
struct time_split {
	uint64_t on_cpu;
	uint64_t asleep;
	uint64_t waiting;    /* for a CPU: preempted, or woken and not yet running */
	uint64_t interrupts; /* hard and soft */
	uint64_t unknown;    /* a record of a wake-up or a switch is missing */
	bool has_interrupts; /* or else they count as on the CPU */
	bool incomplete;     /* events were lost meanwhile */
	bool unfinished;     /* the task was still off its CPU when the trace ended */
};

static inline uint64_t time_split_total(const struct time_split *split)
{
	return split->on_cpu + split->asleep + split->waiting + split->interrupts + split->unknown;
}

/* The last `calls` calls of this level were made `times` more times, each with the same tree. */
struct repeat {
	uint32_t calls;
	uint32_t times;
	uint64_t duration; /* of all those further calls */
};
