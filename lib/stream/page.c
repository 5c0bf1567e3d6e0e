#include "stream/page.h"

#define TIME_SIZE 8
#define MISSED_EVENTS (UINT64_C(1) << 31)
#define MISSED_STORED (UINT64_C(1) << 30)
#define LENGTH_MASK (MISSED_STORED - 1)

/* A record starts with a 5-bit type and a 27-bit step in time. A small type is a length. */
#define TYPE_BITS 5
#define DELTA_BITS 27
#define WORD 4U
enum {
	TYPE_LONG = 0,
	TYPE_LONGEST_SHORT = 28,
	TYPE_PADDING,
	TYPE_TIME_STEP,
	TYPE_TIME_SET
};

static uint32_t header_size(const struct machine *machine)
{
	return TIME_SIZE + machine->long_size;
}

static uint64_t commit_of(const struct machine *machine, const struct page *page)
{
	return machine_number(machine, page->data + TIME_SIZE, machine->long_size, false);
}

static void put_number(const struct machine *machine, unsigned char *at, size_t size,
		       uint64_t value)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		at[machine->big_endian ? size - 1 - i : i] = (unsigned char)value;
}

struct page *page_new(const struct machine *machine, uint64_t ts)
{
	struct page *page = mem_zalloc(sizeof(*page) + machine->page_size);

	put_number(machine, page->data, TIME_SIZE, ts);
	return page;
}

uint64_t page_time(const struct machine *machine, const struct page *page)
{
	return machine_number(machine, page->data, TIME_SIZE, false);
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

bool page_append(const struct machine *machine, struct page *page, const void *data, uint32_t size)
{
	uint64_t commit = commit_of(machine, page);
	uint64_t start = header_size(machine) + (commit & LENGTH_MASK);
	uint32_t words = (size + WORD - 1) / WORD;
	uint32_t type = words <= TYPE_LONGEST_SHORT ? words : TYPE_LONG;
	uint32_t head = type == TYPE_LONG ? 2 * WORD : WORD, total = head + words * WORD;

	if (start + total > machine->page_size)
		return false;
	unsigned char *at = page->data + start;

	memset(at, 0, total);
	put_number(machine, at, WORD, machine->big_endian ? type << DELTA_BITS : type);
	if (type == TYPE_LONG)
		put_number(machine, at + WORD, WORD, total - WORD);
	memcpy(at + head, data, size);
	put_number(machine, page->data + TIME_SIZE, machine->long_size, commit + total);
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
		uint32_t head = (uint32_t)machine_number(machine, at, WORD, false);
		uint32_t type = machine->big_endian ? head >> DELTA_BITS : head % (1U << TYPE_BITS);
		uint64_t delta =
			machine->big_endian ? head % (1U << DELTA_BITS) : head >> TYPE_BITS;

		if (type == TYPE_PADDING && !delta)
			break;
		if (left < 2 * (size_t)WORD)
			return damaged(reader);
		uint64_t word = machine_number(machine, at + WORD, WORD, false);

		if (type >= TYPE_TIME_STEP) {
			uint64_t time = word << DELTA_BITS | delta;

			/* An absolute time has 59 bits; the rest stay as they were. */
			reader->ts = type == TYPE_TIME_STEP ? reader->ts + time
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
