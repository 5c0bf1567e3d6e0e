/*
 * Processes a live trace's perf samples in time order. It unwinds user stacks for stack_join, and
 * feeds mappings and renames to the merge as kft's own records.
 */
#pragma once

#include "base/dict.h"
#include "base/symbols.h"
#include "source/live/reread.h"
#include "source/live/stack_join.h"
#include "source/live/user_sites.h"

struct own_cpu_buffer {
	size_t number;
	bool added;
	struct page *page;
	struct page_writer writer;
};

struct programs {
	const struct machine *machine;
	struct unwinder *unwinder; /* NULL unless there are user stacks or user probes */
	bool takes_stacks;
	struct user_sites sites;
	struct join join;
	struct rereads rereads;
	struct samples waiting;
	bool ids_differ;       /* kft is in a PID namespace */
	struct map global_ids; /* if ids_differ: global IDs by local ID */
	struct map local_ids;  /* the reverse */
	struct map newborn;    /* by parent ID: the child awaiting its global ID */
	struct map in_exec;    /* processes in an exec, by pid */
	struct {
		VEC(struct own_cpu_buffer);
	} cpu_buffers;		     /* two for each CPU: one for events, then an internal one */
	struct dict function_starts; /* by name, for the stacks that /proc gives */
	bool lost_tasks;
};

void programs_init(struct programs *programs, const struct machine *machine, bool stacks,
		   unsigned int details);
/* Call it before the first batch, if the run has user probes. */
void programs_name_probes(struct programs *programs, const struct formats *formats);
void programs_release(struct programs *programs);

/* Takes ownership of the batch's samples. Returns the time up to which the model may advance. */
uint64_t programs_take(struct programs *programs, struct batch *batch, struct merge *merge,
		       const struct symbols *symbols);
