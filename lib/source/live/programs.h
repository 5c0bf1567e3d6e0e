/*
 * The user side of a live trace. It plays a run's samples in time order: it unwinds stacks for the
 * join, and writes mappings and renames into the merge as records of kft's own.
 */
#pragma once

#include "source/live/reread.h"
#include "source/live/stack_join.h"

struct own_cpu_buffer {
	size_t number;
	bool added;
	struct page *page;
	struct page_writer writer;
};

struct programs {
	const struct machine *machine;
	struct unwinder *unwinder; /* NULL unless stacks are taken */
	struct join join;
	struct rereads rereads;
	struct samples waiting;
	bool ids_differ;       /* kft is in a PID namespace */
	struct map global_ids; /* then, by local id */
	struct map newborn;    /* and by the parent's id, the child whose global id is to come */
	struct map in_exec;    /* by pid */
	struct {
		VEC(struct own_cpu_buffer);
	} cpu_buffers; /* by CPU */
	bool lost_tasks;
};

void programs_init(struct programs *programs, const struct machine *machine, bool stacks,
		   bool lines);
void programs_release(struct programs *programs);

/* Takes over the batch's samples. Returns the time up to which the model can now run. */
uint64_t programs_take(struct programs *programs, struct batch *batch, struct merge *merge);
