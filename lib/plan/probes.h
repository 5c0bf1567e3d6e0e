/* The steps that make a probe. */
#pragma once

#include "plan/plan.h"
#include "probe/probe.h"

/*
 * Adds them, each with its undo, in the plan's first phase. If the probe has a trigger, they also
 * make `instance` to hold it, unless the plan makes that already.
 */
void plan_add_probe(struct plan *plan, const struct probe_lowered *probe, const char *instance);
/* The same for every probe of a run, whose instance is `own`; and what to watch at each event. */
void plan_add_run_probes(struct plan *plan, const struct spec *spec,
			 const struct resolved_spec *resolved, const char *own);
