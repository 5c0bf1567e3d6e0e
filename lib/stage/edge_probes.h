/*
 * A probe at a function's entry may fire before the graph's entry, and a return probe after its
 * exit. A filter of whole trees uses this to keep such hits with the root that they belong to.
 */
#pragma once

#include "stage/calltree_buffer.h"
#include "stage/stage.h"

#define CONTEXT_LEVELS 4
#define AT_ENTRY "__probe_ip"
#define AT_RETURN "__probe_func"

/* Zeros are a valid start. Each context is apart, as an interrupt may follow a hit. */
struct edge_probes {
	struct holder waiting[CONTEXT_LEVELS]; /* hits whose call has not yet ended */
};

/* The stage's data for a task. */
struct task_edges {
	struct edge {
		uint64_t entered; /* the function that the waiting hits are at, or 0 */
		uint64_t shown;	  /* that of the root that has just been passed on, or 0 */
		const struct format *first_return; /* of the probes that have followed that root */
	} at[CONTEXT_LEVELS];
};

/* 0 unless the event is from a probe of that kind: AT_ENTRY or AT_RETURN. */
uint64_t probed_function(struct stage *stage, const struct event *event, const char *kind);
/* Takes an event that is in no tree. It holds it, passes it on or drops it. */
void edge_probes_take(struct edge_probes *probes, struct stage *stage, const struct event *event);
/* Call it as each root ends, before the tree is played. */
void edge_probes_end_root(struct edge_probes *probes, struct stage *stage,
			  const struct event *leave, bool is_shown);
/* Like held_play(), with the hits that lie next to the call if it is not the root. */
void edge_probes_play_inner(struct stage *stage, struct holder *holder,
			    const struct held_tree *tree, const struct held *call);
void edge_probes_release(struct edge_probes *probes);
