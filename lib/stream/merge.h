/* Merges lanes of pages, one for each CPU of each buffer, into one run of records in time order. */
#pragma once

#include "stream/page.h"

#define MAX_INSTANCES 1024

/* One of the buffers in a file of trace-cmd's. */
struct instance {
	char *name;	   /* empty for the main one */
	char *label;	   /* what its lines start with, safe to print */
	uint16_t number;   /* 0 for the main one */
	bool counts_ticks; /* its times are not nanoseconds */
};

struct lane {
	int cpu;
	bool internal;			 /* kft enabled its events for its own use */
	const struct instance *instance; /* NULL in a trace of kft's */
	bool holds_values; /* live, the hits of the probes that take a graph's values */
};

/* Gives a lane's pages as the merge comes to them. It is the first member of its owner's struct. */
struct page_source {
	struct machine machine; /* with the size of these pages */
	/* NULL at the end, however often it is asked. */
	struct page *(*next)(struct page_source *source);
	/* May be NULL. */
	uint64_t (*correct_time)(const struct page_source *source, uint64_t ts);
};

/* Either an event's bytes or, where `data` is NULL, a mark that events were lost. */
struct record {
	uint64_t ts;
	const struct lane *lane;
	const unsigned char *data;
	uint32_t size;
	uint64_t lost;
};

/* Every record starts with these, at the same offsets in every kernel that has tracefs. */
enum {
	COMMON_TYPE = 0,
	COMMON_FLAGS = 2,
	COMMON_PREEMPT = 3,
	COMMON_PID = 4,
	COMMON_SIZE = 8
};

/* Bits of the flags. */
enum {
	FLAG_IRQS_OFF = 0x01,
	FLAG_NEED_RESCHED = 0x04,
	FLAG_HARDIRQ = 0x08,
	FLAG_SOFTIRQ = 0x10,
	FLAG_PREEMPT_RESCHED = 0x20,
	FLAG_NMI = 0x40,
	FLAG_BH_OFF = 0x80,
};

/* 0 for a task, and higher for each kind of interrupt that can cut into the one before. */
static inline int context_level(unsigned int flags)
{
	return flags & FLAG_NMI ? 3 : flags & FLAG_HARDIRQ ? 2 : flags & FLAG_SOFTIRQ ? 1 : 0;
}

struct merge;

struct merge *merge_new(const struct machine *machine);
void merge_free(struct merge *merge);
/* Lanes are numbered from 0. Of two records with one time, an internal one comes first, then the
 * lower CPU's. */
size_t merge_add_lane(struct merge *merge, struct lane lane);
/* A lane that nothing is pushed to. `source` must outlive the last merge_next(). */
void merge_add_source(struct merge *merge, struct lane lane, struct page_source *source);
/* Takes over the page. */
void merge_push(struct merge *merge, size_t lane, struct page *page);

/* Gives the earliest record that is not later than `until`. It lasts until the next call. */
bool merge_next(struct merge *merge, uint64_t until, struct record *record);
/*
 * Finds the record of that type, such as a stack, that the kernel wrote as part of the one that
 * merge_next() just gave. Interrupts may lie between the two, as may one sequel that has been
 * taken. It will not be given again.
 */
bool merge_take_sequel(struct merge *merge, int type, struct record *record);
/*
 * Whether `is_it` holds for a record that has been pushed, and follows the one just given in its
 * lane by `until`. A loss there may hide one, and so counts.
 */
bool merge_lane_has(const struct merge *merge, uint64_t until,
		    bool (*is_it)(const void *context, const struct record *record),
		    const void *context);
size_t merge_waiting_pages(const struct merge *merge);
/* How many pages had a length that did not fit, so that their rest was skipped. */
uint64_t merge_damaged_pages(const struct merge *merge);
