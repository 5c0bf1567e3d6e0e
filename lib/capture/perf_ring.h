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
	struct buf whole; /* a record that wraps around the end */
};

/* An event of one task and its heirs, or of all with -1, by the clock of kft's buffers. */
int perf_open(struct perf_event_attr *attr, int tid, int cpu, struct error *err);

/* `attr` is that of the event that owns it. `size` is rounded down to a power of two. */
int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attr, int cpu, size_t size,
		   struct error *err);
void perf_ring_release(struct perf_ring *ring);

/* Calls `take` for each record. Returns how little room there was just before it made more. */
size_t perf_ring_drain(struct perf_ring *ring,
		       void (*take)(void *context, const struct perf_event_header *record),
		       void *context);
