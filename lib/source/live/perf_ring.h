/* One CPU's perf ring buffer. Any number of events on that CPU can write to it. */
#pragma once

#include <linux/perf_event.h>

#include "base/buf.h"
#include "base/error.h"

struct perf_ring {
	int cpu;
	int fd;
	struct perf_event_mmap_page *control;
	size_t size;
	uint64_t full_at; /* data_head when the ring was last seen nearly full */
	struct buf whole; /* a contiguous copy of a record that wraps around */
};

struct perf_target {
	int id; /* a thread, 0 for the calling one, -1 for all; or the descriptor of a cgroup */
	bool is_cgroup;
};

/* Opens a perf event on the trace clock, for task `tid`, or for all tasks if that is -1. */
int perf_open(struct perf_event_attr *attr, struct perf_target target, int cpu, struct error *err);

/* `attr` describes the event that owns the ring. `size` is rounded down to a power of two. */
int perf_ring_open(struct perf_ring *ring, struct perf_event_attr *attr, int cpu, size_t size,
		   struct error *err);
void perf_ring_release(struct perf_ring *ring);

/* Calls `take` for each record. True if a record of `largest` bytes may be lost after the last. */
bool perf_ring_drain(struct perf_ring *ring, size_t largest,
		     void (*take)(void *context, const struct perf_event_header *record),
		     void *context);
