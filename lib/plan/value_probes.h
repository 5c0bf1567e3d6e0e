/* The probes that stand in for a graph's own arguments and return values. */
#pragma once

#include "base/vec.h"

/* Where each function takes a kprobe, no more get one. */
#define MAX_VALUE_KPROBES 200

struct value_probes {
	struct strings at_entry, at_return; /* places, as tracefs takes them */
	struct strings functions;	    /* those that have kprobes; fprobes cover all */
	bool is_fprobe;
	int max_active; /* or 0 */
};

static inline bool value_probes_exist(const struct value_probes *probes)
{
	return probes->at_entry.len || probes->at_return.len;
}

void value_probes_release(struct value_probes *probes);

struct plan;
/* Adds the steps that make the two events in the run's own group. */
void plan_add_value_probes(struct plan *plan, const struct value_probes *probes, const char *group);
