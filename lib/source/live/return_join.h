/*
 * Matches the samples of return_sampler.h to a graph's exits. A call's sample comes just before its
 * exit record, but an interrupt may run between the two and make calls of its own. So a sample
 * belongs to the call that was innermost when it was taken. A call has a value only if it has
 * exactly one sample.
 */
#pragma once

#include "base/map.h"
#include "event/event.h"
#include "source/merge.h"

struct return_join {
	bool checks_tids;     /* the samples have the ids that ftrace uses */
	struct map latest;    /* by CPU: the samples since its last graph record */
	struct map overtaken; /* by tid: samples that an entry came after */
	uint64_t lost_at;     /* the time of the last loss */
};

/* Takes the samples up to `ts` from `merge`. No graph record up to then may be still to come. */
void return_join_read(struct return_join *join, struct merge *merge, uint64_t ts);
/*
 * Call for every EVENT_ENTER and EVENT_LEAVE in order. True if the event is an exit whose value is
 * certain.
 */
bool return_join_find(struct return_join *join, struct merge *merge, const struct event *event,
		      uint64_t *value);
void return_join_release(struct return_join *join);
