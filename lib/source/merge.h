/* Merges CPU buffers of pages, one for each CPU of each buffer, into one run of records in time
 * order. */
#pragma once

#include "format/page.h"
#include "format/record.h"

/* Gives a CPU buffer's pages as the merge comes to them. It is the first member of its owner's
 * struct. */
struct page_source {
	struct machine machine; /* with the size of these pages */
	/* NULL at the end, however often it is asked. */
	struct page *(*next)(struct page_source *source);
	/* May be NULL. */
	uint64_t (*correct_time)(const struct page_source *source, uint64_t ts);
};

struct merge;

typedef bool page_taker(void *context, const struct record *first, struct page *page);

struct merge *merge_new(const struct machine *machine);
void merge_free(struct merge *merge);
/* CPU buffers are numbered from 0. Of two records with one time, an internal one comes first, then
 * the lower CPU's. */
size_t merge_add_cpu_buffer(struct merge *merge, struct cpu_buffer cpu_buffer);
/* A CPU buffer that nothing is pushed to. `source` must outlive the last merge_next(). */
void merge_add_source(struct merge *merge, struct cpu_buffer cpu_buffer,
		      struct page_source *source);
/* Takes over the page. */
void merge_push(struct merge *merge, size_t cpu_buffer, struct page *page);

/* Gives the earliest record that is not later than `until`. It lasts until the next call. */
bool merge_next(struct merge *merge, uint64_t until, struct record *record);
/*
 * If the earliest record begins a page that can stand for its records, offers `take` that page,
 * once. It is dropped if `take` returns true. Such a page follows no loss, and ends by `until` and
 * before any record that is internal or of the same CPU. So no task changes in the middle of it.
 */
bool merge_offer_page(struct merge *merge, uint64_t until, page_taker *take, void *context);
/*
 * Finds the record of that type, such as a stack, that the kernel wrote as part of the one that
 * merge_next() just gave. Interrupts may lie between the two, as may one trailing stack that has
 * been taken. It will not be given again.
 */
bool merge_take_trailing_stack(struct merge *merge, int type, struct record *record);
/*
 * Whether `is_it` holds for a record that has been pushed, and follows the one just given in its
 * CPU buffer by `until`. A loss there may hide one, and so counts.
 */
bool merge_cpu_buffer_has(const struct merge *merge, uint64_t until,
			  bool (*is_it)(const void *context, const struct record *record),
			  const void *context);
/*
 * A reader at the record just given. Those after it in its page are the next to be given, with the
 * reader's times, as long as these are less than `*before`.
 */
struct page_reader merge_peek(const struct merge *merge, uint64_t *before);
/* Takes them as given, up to the one that this reader is at. */
void merge_skip_to(struct merge *merge, struct page_reader reader);
size_t merge_waiting_pages(const struct merge *merge);
/* How many pages had a length that did not fit, so that their rest was skipped. */
uint64_t merge_damaged_pages(const struct merge *merge);

/*
 * A period that covers the losses found since the last call; false if there are none. Those of
 * system calls hide no task's state, and are left out. A loss is found as soon as the record before
 * it has been given, which may be long before its mark.
 */
bool merge_take_gap(struct merge *merge, uint64_t *from, uint64_t *to);
/* The latest mark of the losses found so far, those of system calls too; or 0. */
uint64_t merge_lost_until(const struct merge *merge);
