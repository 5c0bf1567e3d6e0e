/* One CPU's part of one of the kernel's buffers, and the account of what it has lost. */
#pragma once

#include "kernel/kernel.h"
#include "source/live/spool.h"

struct ring {
	const struct kernel *kernel;
	char *dir; /* from the top of tracefs */
	int fd;
	size_t cpu_buffer;
	bool holds_values;
	bool internal;
	bool drained; /* in this batch */
	struct page *spare;
	uint64_t never_written; /* lost events that its counters know nothing of */
	uint64_t reported;	/* lost events that some page has been charged with */
	struct {
		VEC(struct page *);
	} uncounted; /* pages of this batch that follow a loss of unknown size */
};

int ring_open(struct ring *ring, const struct kernel *kernel, const char *instance, int cpu,
	      struct error *err);
void ring_release(struct ring *ring);

/* Moves up to `most` pages into the batch. It is drained once it is empty or has passed `now`. */
int ring_read(struct ring *ring, struct batch *batch, uint64_t now, int most, struct error *err);
/* Call it before the batch is handed on: it gives each mark of loss its count. */
void ring_advance_watermark(struct ring *ring);
/* After the last read: marks, at time `now`, what the kernel counted as lost but never flagged. */
void ring_close_account(struct ring *ring, struct batch *batch, uint64_t now);
