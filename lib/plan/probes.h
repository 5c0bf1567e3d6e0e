/* The steps that make a probe. */
#pragma once

#include "plan/plan.h"
#include "probe/probe.h"

/* The buffer of an instance that holds only triggers, or a few events at a time. */
#define SMALL_INSTANCE 4096

/* Adds the steps that make a helper instance with `size` bytes for each CPU, unless it has them. */
void plan_add_instance(struct plan *plan, const char *instance, uint64_t size);

/*
 * Adds the steps and their undo to the plan's first phase. If the probe has a trigger, they also
 * create `instance` to hold it, unless the plan already does.
 */
void plan_add_probe(struct plan *plan, const struct probe_lowered *probe, const char *instance);
/* Adds every probe of a run whose instance is `own`, and lists the events that perf samples. */
void plan_add_run_probes(struct plan *plan, const struct spec *spec,
			 const struct resolved_spec *resolved, const char *own);
