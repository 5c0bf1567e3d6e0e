/*
 * The part of a live spec that the kernel cannot apply, or applies only roughly. A recording stores
 * it, so that the stages apply it in the same way live and from the file.
 */
#pragma once

#include "spec/spec.h"

/* Whose switches and wake-ups a trace has, with their stacks. Recordings store these values. */
enum {
	WAITS_NONE,
	WAITS_OF_TARGET,
	WAITS_OF_ALL,
};

struct stored_filter {
	bool only_traced;     /* there is a target. Not stored: the recorder drops other tasks. */
	const char *cgroup;   /* the path of that target, if it is a cgroup. Likewise not stored. */
	struct strings roots; /* -G */
	struct strings skips; /* -g */
	bool has_program_calls; /* uprobes time functions of programs; see OWN_CALL_PROBE */
	bool has_program_roots; /* some of those are -G's */
	struct strings stacked; /* graphed functions at which a probe takes stacks */
	bool hide_probes;	/* drop the calls that the run's own probes make */
	int depth;		/* or 0 */
	uint64_t threshold;	/* in nanoseconds; shorter calls are dropped */
	bool no_interrupts;
	struct calltree_filter calltree;
	const char *where; /* the condition on the fields of the run's where_N probes; or NULL */
	struct strings probed_keys; /* the arguments that those probes take for --by */
	bool timed; /* the trace has every switch, wake-up and interrupt of its tasks */
	int waits;
	struct strings hidden; /* "system:name" of the events that are there only for that */
};

static inline void stored_filter_release(struct stored_filter *filter)
{
	strings_release(&filter->roots);
	strings_release(&filter->skips);
	strings_release(&filter->stacked);
	strings_release(&filter->hidden);
	strings_release(&filter->probed_keys);
}
