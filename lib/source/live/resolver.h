/* The name_source of a live trace, backed by the running kernel. Runs off the capture thread. */
#pragma once

#include "kernel/cgroups.h"
#include "kernel/kernel.h"
#include "source/live/programs.h"
#include "source/live/spool.h"
#include "source/live/value_join.h"

struct resolver {
	struct kernel *kernel;
	const struct symbols *symbols; /* NULL until some address needs a name */
	struct symbols reloaded;
	struct symbols earlier; /* the previous table, for an unloaded module's last events */
	char *modules;		/* modules_snapshot() at the last change, or NULL */
	uint64_t checked;	/* the trace time at which `modules` was last known valid */
	struct strings *maps;	/* NULL, or a list to which each module that loads is added */
	struct programs programs;
	struct value_join values; /* zeroed unless probes read arguments or return values */
	bool needs_symbols;	  /* from the start, to find the functions that /proc names */
	bool only_traced;	  /* only target tasks are sampled */
	bool follows_cgroups;
	const struct cgroup_tree *cgroup; /* the target, if it has a path */
	char *comms;			  /* saved_cmdlines, cached until the next check */
	char comm[16];
	bool global_ids;
	bool symbols_hidden;
};

void resolver_init(struct resolver *resolver, struct kernel *kernel);
void resolver_release(struct resolver *resolver);

/* Loads the symbols now if functions are traced, so that the first event need not wait. */
void resolver_prepare(struct resolver *resolver);
struct name_source resolver_source(struct resolver *resolver);
/* Call before each batch. True if a module was loaded or unloaded, so names may be stale. */
bool resolver_refresh(struct resolver *resolver, const struct batch *batch);
