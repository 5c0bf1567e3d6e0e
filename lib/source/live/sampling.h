/* Sets up the perf events that a plan asks for. */
#pragma once

#include "plan/plan.h"
#include "run/task_snapshot.h"
#include "source/live/capture.h"

/*
 * Call it after the task snapshot and before the plan's events and tracer are armed: the join of
 * stacks to events relies on perf having been registered first.
 */
int sampling_follow(struct capture *capture, const struct task_snapshot *snapshot, bool for_stacks,
		    bool narrow, struct error *err);
int sampling_arm(struct capture *capture, const struct plan *plan,
		 const struct task_snapshot *snapshot, const struct spec *spec,
		 uint64_t buffer_size, struct error *err);
/* For the task snapshot's tasks from `first` on. One that has inherited the events gives samples
 * twice. */
int sampling_add_targets(struct capture *capture, const struct plan *plan,
			 const struct task_snapshot *snapshot, size_t first, struct error *err);
