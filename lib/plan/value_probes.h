/* Probes that record a graph's arguments and return values where the tracer cannot. */
#pragma once

#include "base/vec.h"

/* The most functions that get a kprobe, on kernels without fprobes. */
#define MAX_VALUE_KPROBES 200

struct value_probes {
	struct strings at_entry, at_return; /* probe sites, in tracefs's syntax */
	struct strings functions;	    /* the functions with kprobes; empty with fprobes */
	bool graph_has_args;		    /* the tracer is to record the arguments itself */
	uint64_t return_hook; /* if not 0, a breakpoint there takes the place of the probes */
	bool is_fprobe;
	bool hooks_when_made;	/* the functions are patched at once, and not when it is enabled */
	int max_active;		/* or 0 for the kernel's default */
	uint64_t default_slots; /* about how many slots that default is */
};

static inline bool value_probes_exist(const struct value_probes *probes)
{
	return probes->at_entry.len || probes->at_return.len;
}

void value_probes_release(struct value_probes *probes);

struct plan;
/* Adds the steps that make the two events in the run's own group. */
void plan_add_value_probes(struct plan *plan, const struct value_probes *probes, const char *group);
