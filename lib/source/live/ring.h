/* Reads one per-CPU ftrace ring buffer, and accounts for its lost events. */
#pragma once

#include "kernel/kernel.h"
#include "source/live/spool.h"

struct ring {
	const struct kernel *kernel;
	char *dir; /* relative to the tracefs root */
	int fd;
	int stats_fd;
	size_t cpu_buffer;
	bool holds_values, holds_triggers;
	bool internal;
	bool drained;	   /* in this batch */
	uint64_t unread;   /* records that the kernel has promised to this batch */
	uint64_t end_time; /* of the last page that was read */
	struct page *spare;

	/* The kernel's stats as last read. `read_events` also counts the records received since. */
	uint64_t entries, overrun, read_events;
	bool at_gap; /* the stats show a loss that the next page will not flag */

	uint64_t overwritten;	/* events lost because the buffer was full */
	uint64_t missing;	/* events that the kernel counted, and never gave to kft */
	uint64_t never_written; /* lost events that the kernel's stats do not count */
	uint64_t reported;	/* lost events already attributed to a page */
	struct {
		VEC(struct page *);
	} uncounted; /* pages of this batch that follow a loss of unknown size */
};

int ring_open(struct ring *ring, const struct kernel *kernel, const char *instance, int cpu,
	      struct error *err);
void ring_release(struct ring *ring);

/* Asks the kernel how many records there are to read. */
int ring_begin_batch(struct ring *ring, struct error *err);
/* Reads up to `most` pages into the batch. Sets `drained` once the ring is empty or past `now`. */
int ring_read(struct ring *ring, struct batch *batch, uint64_t now, int most, struct error *err);
/* Call before queueing the batch. Fills in the count of each lost-events marker. */
void ring_assign_loss_counts(struct ring *ring);
/*
 * Call after the last read. Adds a marker at `now` for lost events that no page has reported, and
 * for those that the kernel still counts but would not give.
 */
void ring_report_final_loss(struct ring *ring, struct batch *batch, uint64_t now);
