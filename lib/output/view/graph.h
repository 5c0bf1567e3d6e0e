/* Calls in the layout of the kernel's function_graph tracer, with its task column. */
#pragma once

#include "output/output.h"
#include "output/view/columns.h"

struct graph {
	const struct output *view;
	/* For each CPU, an entry that may yet turn out to be a leaf. */
	struct {
		VEC(struct waiting);
	} waiting;
	struct who_column who[WHO_COLUMNS];
	int cpu_width;
	ptrdiff_t task_width;
};

void graph_init(struct graph *graph, const struct output *view);
void graph_release(struct graph *graph);

/* Give it every event, in order. It prints EVENT_ENTER and EVENT_LEAVE. */
void graph_event(struct graph *graph, const struct event *event);
/* Prints the entries that have waited too long by the time `until`. */
void graph_advance(struct graph *graph, uint64_t until);

/* "vfs_read(count=1)" */
void graph_print_call(const struct output *view, const struct call *call);
/* Adds the comments that follow a slow call: where it waited, and how its time is split. */
void graph_remarks(struct strings *lines, const struct output *view, const struct event *leave);
