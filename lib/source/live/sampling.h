/* Sets up the perf events that a plan asks for. */
#pragma once

#include "plan/plan.h"
#include "run/task_snapshot.h"
#include "source/live/capture.h"

/*
 * Call after the task snapshot, and before the plan enables its events and tracer. Matching stacks
 * to events depends on perf being registered first.
 */
int sampling_follow(struct capture *capture, const struct task_snapshot *snapshot, bool for_stacks,
		    bool narrow, struct error *err);
int sampling_arm(struct capture *capture, const struct plan *plan,
		 const struct task_snapshot *snapshot, const struct spec *spec,
		 uint64_t buffer_size, struct error *err);
/* Adds the tasks from index `first` on. One that inherited the events is sampled twice. */
int sampling_add_targets(struct capture *capture, const struct plan *plan,
			 const struct task_snapshot *snapshot, size_t first, struct error *err);

int sampling_start_timer(struct capture *capture, const struct task_snapshot *snapshot,
			 const struct spec *spec, const struct resolved_spec *resolved,
			 struct error *err);
