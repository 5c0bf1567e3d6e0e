/* Names what a live trace refers to, from the running kernel. It works off the draining thread. */
#pragma once

#include "kernel/btf.h"
#include "kernel/kernel.h"
#include "source/live/programs.h"
#include "source/live/spool.h"
#include "source/live/value_join.h"

struct resolver {
	const struct kernel *kernel;
	const struct symbols *symbols; /* NULL until some address needs a name */
	struct symbols reloaded;
	struct symbols earlier; /* for the last events of a module that has gone */
	uint64_t modules;
	uint64_t checked; /* `modules` is no older than this time in the trace */
	struct kernel_types types;
	struct programs programs;
	struct value_join values; /* zeros unless probes take a graph's values */
	bool only_traced;	  /* no other task is sampled */
	char *comms;		  /* the kernel's own cache of names, until the next check */
	char comm[16];
	bool global_ids;
	bool symbols_hidden;
};

void resolver_init(struct resolver *resolver, const struct kernel *kernel);
void resolver_release(struct resolver *resolver);

/* Loads the symbols now if functions are traced, so that the first event need not wait. */
void resolver_prepare(struct resolver *resolver);
struct name_source resolver_source(struct resolver *resolver);
/* Call it before each batch is used. It returns true if modules came or went, so that names may be
 * stale. */
bool resolver_refresh(struct resolver *resolver, const struct batch *batch);
