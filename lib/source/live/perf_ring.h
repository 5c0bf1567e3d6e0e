/* A perf ring buffer of one CPU, which any number of events on that CPU can write to. */
#pragma once

#include <linux/perf_event.h>

#include "base/buf.h"
#include "base/error.h"

struct perf_ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control;
	size_t size;
	uint64_t full_at; /* the head, when it was last seen with too little room */
	struct buf whole; /* a record that wraps around the end */
};

/* An event of one task and its heirs, or of all with -1, by the clock of kft's buffers. */
int perf_open(struct perf_event_attr *attr, int tid, int cpu, struct error *err);

/* `attr` is that of the event that owns it. `size` is rounded down to a power of two. */
int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attr, int cpu, size_t size,
		   struct error *err);
void perf_ring_release(struct perf_ring *ring);

/* Calls `take` for each record. True if records of that size may have been lost after the last. */
bool perf_ring_drain(struct perf_ring *ring, size_t largest,
		     void (*take)(void *context, const struct perf_event_header *record),
		     void *context);
