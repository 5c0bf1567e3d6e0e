/* The tasks that are asleep as a run starts or ends. No event tells of a sleep that outlasts it. */
#pragma once

#include "run/task_snapshot.h"
#include "source/live/sampler.h"

/* Queues a SAMPLE_BLOCKED for each sleeping task; at the end, only for those of the target. `flags`
 * is a blocked_state. */
void blocked_find(struct sampler *sampler, const struct task_snapshot *snapshot,
		  unsigned int flags);
/* Makes the record for such a sample, and returns its size. `cache` is the caller's to keep. */
uint32_t blocked_make_record(const struct sample *sample, const struct symbols *symbols,
			     struct dict *cache, struct own_blocked *record);
