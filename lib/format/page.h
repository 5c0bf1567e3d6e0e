/* Ring-buffer pages, as the kernel lays them out: a time, a length, then packed records. */
#pragma once

#include "format/machine.h"

struct page {
	struct page *next;
	bool follows_loss;
	uint64_t lost; /* how many events went missing before it, where that is known */
	unsigned char data[];
};

/* An empty page whose records start at `ts`. Give it to free(). */
struct page *page_new(const struct machine *machine, uint64_t ts);
uint64_t page_time(const struct machine *machine, const struct page *page);
/* Sets `follows_loss` and `lost` from the header. A full page has no room for the count. */
void page_read_loss(const struct machine *machine, struct page *page);
/* An empty one that only marks a loss; 0 means that the count is not known. */
struct page *page_new_loss(const struct machine *machine, uint64_t ts, uint64_t lost);
/* One with these bytes, and the loss that they tell of. */
struct page *page_copy(const struct machine *machine, const void *bytes);
/* The same of a page that ends after `len` bytes. It has the records that are whole. */
struct page *page_copy_start(const struct machine *machine, const void *bytes, size_t len);

/* Lays records out in a page. One that is all zeros has no page, and so no room. */
struct page_writer {
	unsigned char *page;
	uint32_t used;
	uint64_t ts;
	bool follows_loss;
	uint64_t lost;
};

void page_begin(const struct machine *machine, struct page_writer *writer, unsigned char *page,
		uint64_t ts);
/* Only for a page that has no records yet. */
void page_put_loss(const struct machine *machine, struct page_writer *writer, uint64_t lost);
/* False if there is no room, or the time goes back: the record then needs a new page. */
bool page_put(const struct machine *machine, struct page_writer *writer, uint64_t ts,
	      const void *data, uint32_t size);

/* A place in a page. Once page_step() has returned 1, it is at a record. */
struct page_reader {
	unsigned char *next;
	unsigned char *end;
	uint64_t ts;
	unsigned char *data;
	uint32_t size;
};

/* These return -1 where a length does not fit the page. page_step() returns 0 at the end. */
int page_open(const struct machine *machine, struct page *page, struct page_reader *reader);
int page_step(const struct machine *machine, struct page_reader *reader);
