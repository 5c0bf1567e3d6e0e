/* Takes the steps of a plan, journaling each one's undo first. */
#pragma once

#include "run/journal.h"
#include "run/task_snapshot.h"

struct applier {
	const struct kernel *kernel;
	const struct plan *plan;
	struct journal *journal;
	const struct task_snapshot *snapshot; /* for the lists of ids */
	int idle_task;			      /* one of kft's that only waits */
};

int apply_step(const struct applier *applier, const struct step *step, struct error *err);
/* Adds the traced tasks from number `first` of the task snapshot on to the lists that are in place.
 */
int apply_more_targets(const struct applier *applier, size_t first, struct error *err);
