/*
 * A bounded queue from the thread that drains the kernel's buffers to the one that uses the pages.
 * It absorbs a slow terminal; once it is full the kernel's buffers fill, and that loss is counted.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "source/live/sample.h"
#include "source/merge.h"

#define SPOOL_LIMIT ((size_t)128 << 20)

struct cpu_buffer_page {
	size_t cpu_buffer;
	struct page *page;
};

struct samples {
	VEC(struct sample *);
};

void samples_release(struct samples *samples);

/* Which perf samples are the user stacks of which events. */
struct join_rule {
	int hit_type;
	int event_type;	  /* 0 for those of the function tracer */
	bool comes_after; /* the sample is taken after the event is written, or else before */
	bool can_move;	  /* the task can change CPUs between the two */
};

struct join_rules {
	VEC(struct join_rule);
};

/* One pass over the buffers. */
struct batch {
	struct batch *next;
	struct {
		VEC(struct cpu_buffer);
	} new_cpu_buffers; /* numbered on from those of earlier batches */
	struct {
		VEC(struct cpu_buffer_page);
	} pages;
	struct samples samples;	      /* in no order */
	struct join_rules join_rules; /* in the first batch */
	uint64_t time;		      /* when it was handed on, by the clock of the events */
	uint64_t until; /* no later batch has an event up to this time; UINT64_MAX in the last */
	uint64_t snapshot_time; /* when SIGUSR2 asked for the events so far; or 0 */
	size_t bytes;
};

/* Frees the pages that are still in it, too. */
void batch_free(struct batch *batch);

struct spool;

/* Starts the consumer's thread, which calls `consume` once. After that, batches are dropped. */
struct spool *spool_start(void (*consume)(void *context, struct spool *spool), void *context,
			  struct error *err);
int spool_thread_id(const struct spool *spool);
/* Takes over the batch. It never blocks: the producer looks at spool_bytes() first. */
void spool_put(struct spool *spool, struct batch *batch);
/*
 * Frees the batch that it gave last, and waits for the next. NULL if there will be none. The
 * consumer keeps a page by setting its pointer to NULL.
 */
struct batch *spool_take(struct spool *spool);
size_t spool_bytes(struct spool *spool);
/* Whether the consumer wants no more batches. */
bool spool_refused(struct spool *spool);
/*
 * Waits for the consumer to take all that is queued, and frees the spool. With a `patience`, it
 * gives up and returns false once `progress` has stood still for that many nanoseconds.
 */
bool spool_finish(struct spool *spool, uint64_t patience, const _Atomic uint64_t *progress);
