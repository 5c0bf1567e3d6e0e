/* Ring-buffer pages, as the kernel lays them out: a time, a length, then packed records. */
#pragma once

#include "base/buf.h"
#include "format/machine.h"

/* A record starts with a 5-bit type and a 27-bit time delta. Types 1-28 are lengths in words. */
#define RECORD_TYPE_BITS 5
#define RECORD_DELTA_BITS 27
#define RECORD_MAX_WORDS 28
#define RECORD_HEAD_SIZE 4U
#define RECORD_MAX_SHORT_SIZE (RECORD_MAX_WORDS * 4U)

struct page {
	struct page *next;
	bool follows_loss;
	uint64_t lost; /* the number of events lost before it, if known */
	unsigned char data[];
};

/* An empty page whose records start at `ts`. The caller frees it. */
struct page *page_new(const struct machine *machine, uint64_t ts);
/* A page whose `data` the caller fills in whole. */
struct page *page_new_unset(const struct machine *machine);
uint64_t page_time(const struct machine *machine, const struct page *page);
void page_set_time(const struct machine *machine, struct page *page, uint64_t ts);
/* Sets `follows_loss` and `lost` from the header. A full page has no room for the count. */
void page_read_loss(const struct machine *machine, struct page *page);
/* An empty page that only marks a loss; 0 means that the count is not known. */
struct page *page_new_loss(const struct machine *machine, uint64_t ts, uint64_t lost);
/* A copy of a raw page, with `follows_loss` and `lost` set from its header. */
struct page *page_copy(const struct machine *machine, const void *bytes);
/* Like page_copy(), for a page truncated to `len` bytes. It keeps the complete records. */
struct page *page_copy_start(const struct machine *machine, const void *bytes, size_t len);

/* Writes records into a page. A zeroed writer has no page, so page_put() fails on it. */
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

/*
 * Appends a record with no time delta, in the host's byte order, and returns the copy of `data`.
 * `size` is a multiple of 4, up to RECORD_MAX_SHORT_SIZE.
 */
static inline unsigned char *page_append_record(struct buf *records, const void *data,
						uint32_t size)
{
	uint32_t head = size / 4 << (HOST_BIG_ENDIAN ? RECORD_DELTA_BITS : 0);
	char *at = buf_reserve(records, RECORD_HEAD_SIZE + size);

	records->len += RECORD_HEAD_SIZE + size;
	return memcpy(mempcpy(at, &head, sizeof(head)), data, size);
}

/* A page of such packed records, at time 0. It ends with them, so it can be read but not copied. */
struct page *page_of_records(const struct machine *machine, struct buf *records);

/* A cursor in a page. After page_step() returns 1, `data` and `size` describe a record. */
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
/* Counts the records of a live page, up to the first damaged one. `end` gets the time at which the
 * page ends. */
uint64_t page_count_records(const struct machine *machine, struct page *page, uint64_t *end);

static inline uint32_t record_type_at(const struct machine *machine, const unsigned char *at,
				      uint64_t *delta)
{
	uint32_t head = (uint32_t)machine_number(machine, at, sizeof(head), false);

	*delta = machine->big_endian ? head % (1U << RECORD_DELTA_BITS) : head >> RECORD_TYPE_BITS;
	return machine->big_endian ? head >> RECORD_DELTA_BITS : head % (1U << RECORD_TYPE_BITS);
}

/* page_step() for the usual record, of 2 to 28 words. At anything else it stays, and is false. */
static inline bool page_step_short(const struct machine *machine, struct page_reader *reader)
{
	const uint32_t word = sizeof(uint32_t);
	unsigned char *at = reader->next;
	size_t left = (size_t)(reader->end - at);
	uint64_t delta;

	if (left < word)
		return false;
	uint32_t words = record_type_at(machine, at, &delta), size = words * word;

	if (words < 2 || words > RECORD_MAX_WORDS || size > left - word)
		return false;
	reader->ts += delta;
	reader->data = at + word;
	reader->size = size;
	reader->next = at + word + size;
	return true;
}

/* page_open() for a reader that can stay in registers. A page that is damaged reads as empty. */
static inline struct page_reader page_reader_of(const struct machine *machine, struct page *page)
{
	struct page_reader reader;

	page_open(machine, page, &reader);
	return reader;
}

/* page_step() for a live page, which is in this machine's byte order. */
static inline int page_step_native(const struct machine *machine, struct page_reader *reader)
{
	if (page_step_short(&(const struct machine){.big_endian = HOST_BIG_ENDIAN}, reader))
		return 1;
	struct page_reader copy = *reader;
	int stepped = page_step(machine, &copy);

	*reader = copy;
	return stepped > 0 && copy.size < 2 * sizeof(uint32_t) ? -1 : stepped;
}

/*
 * After page_step_native(): steps over the records that follow with the same size, and the same
 * bits of `mask` in their first 8 bytes. Returns how many there are.
 */
static inline size_t page_skip_alike(struct page_reader *reader, uint64_t mask)
{
	const uint32_t size_bits =
		HOST_BIG_ENDIAN ? ~0U << RECORD_DELTA_BITS : ~(~0U << RECORD_TYPE_BITS);
	const size_t stride = reader->size + sizeof(uint32_t);
	const unsigned char *last = reader->end - stride;
	unsigned char *start = reader->next;
	uint32_t first_head, head;
	uint64_t first_word, word;

	if (reader->size > RECORD_MAX_WORDS * sizeof(head) || reader->next > last)
		return 0;
	first_head = HOST_BIG_ENDIAN ? reader->size / 4 << RECORD_DELTA_BITS : reader->size / 4;
	memcpy(&first_word, reader->data, sizeof(first_word));
	for (; reader->next <= last; reader->next += stride) {
		memcpy(&head, reader->next, sizeof(head));
		memcpy(&word, reader->next + sizeof(head), sizeof(word));
		if ((head & size_bits) != first_head || (word ^ first_word) & mask)
			break;
		reader->ts += HOST_BIG_ENDIAN ? head & ~size_bits : head >> RECORD_TYPE_BITS;
	}
	return (size_t)(reader->next - start) / stride;
}
