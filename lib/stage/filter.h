/*
 * Decides which events a view gets. The kernel has usually done most of this already, to save
 * work; doing it here too covers what the kernel cannot do, or does only roughly.
 */
#pragma once

#include "model/model.h"

struct filter_spec {
	bool only_traced;	/* there is a target, so other tasks' events go */
	struct strings roots;	/* -G; function patterns, which must be valid */
	struct strings skips;	/* -g */
	struct strings stacked; /* graphed functions at which a probe takes stacks */
	bool hide_probes;	/* the calls that the run's own probes make */
	int depth;		/* or 0 */
	uint64_t threshold;	/* in nanoseconds; quicker calls go */
	bool no_interrupts;
};

/* More names than a kernel has functions; and every glob is tried on every function. */
#define MAX_STORED_PATTERNS 250000
#define MAX_STORED_GLOBS 256

void filter_spec_release(struct filter_spec *spec);
/* For a spec from a file. Past either limit, it drops all the patterns and returns false. */
bool filter_spec_limit(struct filter_spec *spec);

/* A sink that passes on to `next`, which it then owns. `spec` must outlive it. */
struct sink *filter_new(const struct filter_spec *spec, struct model *model, struct sink *next);
/* How many events it has passed on, not counting marks of loss. */
uint64_t filter_passed(const struct sink *filter);
