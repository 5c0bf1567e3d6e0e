/* Writes the entries and exits that the BPF program sends as the graph tracer's own records. */
#pragma once

#include <linux/types.h>

#include "base/map.h"
#include "format/format.h"
#include "source/live/bpf/tally.h"

#define GRAPH_RECORD_SIZE 128

struct graph_records {
	struct graph_layout {
		const struct format *format;
		const struct field *func, *depth, *began, *ended;
	} layouts[2];	  /* of an entry and an exit */
	struct map tasks; /* the open calls of each task that has any */
};

int graph_records_init(struct graph_records *graph, const struct formats *formats,
		       struct error *err);
/* Give it the edges in time order. Returns the record's size, or 0 for an exit with no entry. */
size_t graph_records_make(struct graph_records *graph, const struct call_edge *edge, uint64_t func,
			  unsigned char record[GRAPH_RECORD_SIZE]);
void graph_records_release(struct graph_records *graph);
