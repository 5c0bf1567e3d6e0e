#include "format/page.h"

#define TIME_SIZE 8
#define MISSED_EVENTS (UINT64_C(1) << 31)
#define MISSED_STORED (UINT64_C(1) << 30)
#define LENGTH_MASK (MISSED_STORED - 1)

#define WORD 4U
enum {
	TYPE_LONG = 0,
	TYPE_PADDING = RECORD_MAX_WORDS + 1,
	TYPE_TIME_EXTEND,
	TYPE_TIME_STAMP
};

static uint32_t header_size(const struct machine *machine)
{
	return TIME_SIZE + machine->long_size;
}

static uint64_t commit_of(const struct machine *machine, const struct page *page)
{
	return machine_number(machine, page->data + TIME_SIZE, machine->long_size, false);
}

struct page *page_new(const struct machine *machine, uint64_t ts)
{
	struct page *page = mem_zalloc(sizeof(*page) + machine->page_size);

	page_set_time(machine, page, ts);
	return page;
}

uint64_t page_time(const struct machine *machine, const struct page *page)
{
	return machine_number(machine, page->data, TIME_SIZE, false);
}

void page_set_time(const struct machine *machine, struct page *page, uint64_t ts)
{
	machine_put(machine, page->data, TIME_SIZE, ts);
}

void page_read_loss(const struct machine *machine, struct page *page)
{
	uint64_t commit = commit_of(machine, page);
	uint64_t end = header_size(machine) + (commit & LENGTH_MASK);

	page->follows_loss = commit & MISSED_EVENTS;
	page->lost = 0;
	if (commit & MISSED_STORED && end + machine->long_size <= machine->page_size)
		page->lost = machine_number(machine, page->data + end, machine->long_size, false);
}

struct page *page_new_loss(const struct machine *machine, uint64_t ts, uint64_t lost)
{
	struct page *page = page_new(machine, ts);

	page->follows_loss = true;
	page->lost = lost;
	return page;
}

struct page *page_new_unset(const struct machine *machine)
{
	struct page *page = mem_resize(NULL, 1, sizeof(*page) + machine->page_size);

	*page = (struct page){0};
	return page;
}

struct page *page_copy(const struct machine *machine, const void *bytes)
{
	struct page *page = page_new_unset(machine);

	memcpy(page->data, bytes, machine->page_size);
	page_read_loss(machine, page);
	return page;
}

struct page *page_copy_start(const struct machine *machine, const void *bytes, size_t len)
{
	struct page *page = page_new(machine, 0);

	if (len < header_size(machine))
		return page;
	memcpy(page->data, bytes, len);
	page_read_loss(machine, page);
	machine_put(machine, page->data + TIME_SIZE, machine->long_size,
		    MIN(commit_of(machine, page) & LENGTH_MASK, len - header_size(machine)));
	return page;
}

struct page *page_of_records(const struct machine *machine, struct buf *records)
{
	struct page *page =
		mem_resize(NULL, 1, sizeof(*page) + header_size(machine) + records->len);

	*page = (struct page){0};
	page_set_time(machine, page, 0);
	machine_put(machine, page->data + TIME_SIZE, machine->long_size, records->len);
	memcpy(page->data + header_size(machine), buf_str(records), records->len);
	return page;
}

void page_begin(const struct machine *machine, struct page_writer *writer, unsigned char *page,
		uint64_t ts)
{
	memset(page, 0, machine->page_size);
	machine_put(machine, page, TIME_SIZE, ts);
	*writer = (struct page_writer){.page = page, .used = header_size(machine), .ts = ts};
}

/* The number of lost events follows the last record. */
static void put_commit(const struct machine *machine, const struct page_writer *writer)
{
	uint64_t flags =
		writer->follows_loss ? MISSED_EVENTS | (writer->lost ? MISSED_STORED : 0) : 0;

	machine_put(machine, writer->page + TIME_SIZE, machine->long_size,
		    (writer->used - header_size(machine)) | flags);
	if (writer->lost)
		machine_put(machine, writer->page + writer->used, machine->long_size, writer->lost);
}

void page_put_loss(const struct machine *machine, struct page_writer *writer, uint64_t lost)
{
	writer->follows_loss = true;
	writer->lost = lost;
	put_commit(machine, writer);
}

static void put_word(const struct machine *machine, struct page_writer *writer, uint64_t word)
{
	machine_put(machine, writer->page + writer->used, WORD, word);
	writer->used += WORD;
}

static void put_header(const struct machine *machine, struct page_writer *writer, uint64_t type,
		       uint64_t delta)
{
	delta %= 1U << RECORD_DELTA_BITS;
	put_word(machine, writer,
		 machine->big_endian ? type << RECORD_DELTA_BITS | delta
				     : delta << RECORD_TYPE_BITS | type);
}

bool page_put(const struct machine *machine, struct page_writer *writer, uint64_t ts,
	      const void *data, uint32_t size)
{
	uint64_t delta = ts - writer->ts;
	uint32_t words = (size + WORD - 1) / WORD;
	bool is_long = words > RECORD_MAX_WORDS, needs_extend = delta >> RECORD_DELTA_BITS;
	uint32_t total = (1 + is_long + 2 * needs_extend + words) * WORD +
			 (writer->lost ? machine->long_size : 0);

	if (!writer->page || ts < writer->ts || delta >> (RECORD_DELTA_BITS + 32) ||
	    writer->used + total > machine->page_size)
		return false;
	if (needs_extend) {
		put_header(machine, writer, TYPE_TIME_EXTEND, delta);
		put_word(machine, writer, delta >> RECORD_DELTA_BITS);
	}
	put_header(machine, writer, is_long ? TYPE_LONG : words, needs_extend ? 0 : delta);
	if (is_long)
		put_word(machine, writer, (uint64_t)(words + 1) * WORD);
	memcpy(writer->page + writer->used, data, size);
	writer->used += words * WORD;
	writer->ts = ts;
	put_commit(machine, writer);
	return true;
}

int page_open(const struct machine *machine, struct page *page, struct page_reader *reader)
{
	uint64_t length = commit_of(machine, page) & LENGTH_MASK;
	unsigned char *start = page->data + header_size(machine);
	bool fits = length <= machine->page_size - header_size(machine);

	*reader = (struct page_reader){
		.next = start, .end = start + (fits ? length : 0), .ts = page_time(machine, page)};
	return fits ? 0 : -1;
}

static int damaged(struct page_reader *reader)
{
	reader->next = reader->end;
	return -1;
}

int page_step(const struct machine *machine, struct page_reader *reader)
{
	for (size_t left; (left = (size_t)(reader->end - reader->next));) {
		if (left < WORD)
			return damaged(reader);
		unsigned char *at = reader->next;
		uint64_t delta;
		uint32_t type = record_type_at(machine, at, &delta);

		if (type == TYPE_PADDING && !delta)
			break;
		if (left < 2 * (size_t)WORD)
			return damaged(reader);
		uint64_t word = machine_number(machine, at + WORD, WORD, false);

		if (type >= TYPE_TIME_EXTEND) {
			uint64_t time = word << RECORD_DELTA_BITS | delta;

			/* An absolute time has 59 bits; the rest stay as they were. */
			reader->ts = type == TYPE_TIME_EXTEND ? reader->ts + time
							      : (reader->ts >> 59 << 59) | time;
			reader->next += 2 * (size_t)WORD;
			continue;
		}
		bool is_long = type == TYPE_LONG || type == TYPE_PADDING;
		uint64_t length = is_long ? (word + WORD - 1) / WORD * WORD : (uint64_t)type * WORD;

		if (length < WORD || length > left - WORD)
			return damaged(reader);
		reader->ts += delta;
		reader->next += WORD + length;
		if (type == TYPE_PADDING)
			continue;
		reader->data = at + (is_long ? 2 * WORD : WORD);
		reader->size = (uint32_t)(reader->next - reader->data);
		return 1;
	}
	reader->next = reader->end;
	return 0;
}

uint64_t page_count_records(const struct machine *machine, struct page *page, uint64_t *end)
{
	struct page_reader reader = page_reader_of(machine, page);
	uint64_t count = 0;

	/* A flood of one event is counted at once. */
	if (page_step_native(machine, &reader) > 0)
		count = 1 + page_skip_alike(&reader, 0);
	while (page_step_native(machine, &reader) > 0)
		count++;
	*end = reader.ts;
	return count;
}
