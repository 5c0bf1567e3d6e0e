/* The steps that make a probe. */
#pragma once

#include "plan/plan.h"
#include "probe/probe.h"

/*
 * Adds the steps and their undo to the plan's first phase. If the probe has a trigger, they also
 * create `instance` to hold it, unless the plan already does.
 */
void plan_add_probe(struct plan *plan, const struct probe_lowered *probe, const char *instance);
/* Adds every probe of a run whose instance is `own`, and lists the events that perf samples. */
void plan_add_run_probes(struct plan *plan, const struct spec *spec,
			 const struct resolved_spec *resolved, const char *own);
