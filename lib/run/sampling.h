/* Sets up the perf events that a plan asks for. */
#pragma once

#include "capture/capture.h"
#include "plan/plan.h"
#include "run/census.h"

/*
 * Call it after the census and before the plan's events and tracer are armed: the join of stacks
 * to events relies on perf having been registered first.
 */
int sampling_follow(struct capture *capture, const struct census *census, bool for_stacks,
		    bool narrow, struct error *err);
int sampling_arm(struct capture *capture, const struct plan *plan, const struct census *census,
		 const struct selection *what, uint64_t buffer_size, struct error *err);
/* For the census's tasks from `first` on. One that has inherited the events gives samples twice. */
int sampling_add_targets(struct capture *capture, const struct plan *plan,
			 const struct census *census, size_t first, struct error *err);
