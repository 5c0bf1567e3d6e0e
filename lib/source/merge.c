#include "source/merge.h"

#include "base/vec.h"

/* How many records of interrupts may lie between an event and its trailing stack. */
#define TRAILING_STACK_REACH 512
/* An event has at most a kernel stack and a user stack. */
#define MAX_TRAILING_STACKS 2
/* The search for one pulls no more pages while this many bytes are waiting. */
#define AHEAD_LIMIT ((size_t)256 << 20)

struct cursor {
	struct cpu_buffer cpu_buffer;
	size_t number;
	struct machine machine;
	struct page_source *source; /* or NULL */
	uint64_t ts;		    /* of the record or mark that it is at, corrected */
	struct page *page;	    /* the one being read, and the head of the queue */
	struct page *last;
	struct page_reader reader;
	/* For each context_level(), the records that were given out of turn. */
	const unsigned char *taken[4][MAX_TRAILING_STACKS];
	int taken_count;
	bool corrects_time;
	bool at_loss;	  /* it is at the mark before the page's first record */
	bool has_offered; /* this page */
};

struct cursors {
	VEC(struct cursor *);
};

struct merge {
	struct machine machine;
	struct cursors cpu_buffers;
	struct cursors heap;  /* those that are at a record, earliest first */
	struct cursor *given; /* the top of the heap, if its record has been given */
	uint64_t rival_ts;    /* while there is one: the earliest time of the others */
	size_t waiting;	      /* bytes of pages */
	uint64_t damaged;
	uint64_t gap_from, gap_to; /* `gap_to` is 0 if there is none */
	uint64_t lost_until;
};

struct merge *merge_new(const struct machine *machine)
{
	struct merge *merge = mem_zalloc(sizeof(*merge));

	merge->machine = *machine;
	return merge;
}

static void drop_page(struct merge *merge, struct cursor *cursor)
{
	struct page *done = cursor->page;

	cursor->page = done->next;
	free(done);
	merge->waiting -= cursor->machine.page_size;
}

void merge_free(struct merge *merge)
{
	vec_each(cursor, &merge->cpu_buffers) {
		while ((*cursor)->page)
			drop_page(merge, *cursor);
		free(*cursor);
	}
	vec_free(&merge->cpu_buffers);
	vec_free(&merge->heap);
	free(merge);
}

size_t merge_add_cpu_buffer(struct merge *merge, struct cpu_buffer cpu_buffer)
{
	struct cursor *cursor = mem_zalloc(sizeof(*cursor));

	*cursor = (struct cursor){.cpu_buffer = cpu_buffer,
				  .number = merge->cpu_buffers.len,
				  .machine = merge->machine};
	vec_push(&merge->cpu_buffers, cursor);
	return cursor->number;
}

static int type_of(const struct merge *merge, const struct page_reader *reader)
{
	return (int)machine_number(&merge->machine, reader->data + COMMON_TYPE, 2, false);
}

static void enqueue(struct merge *merge, struct cursor *cursor, struct page *page)
{
	page->next = NULL;
	*(cursor->page ? &cursor->last->next : &cursor->page) = page;
	cursor->last = page;
	merge->waiting += cursor->machine.page_size;
}

static bool pull(struct merge *merge, struct cursor *cursor)
{
	struct page *page = cursor->source ? cursor->source->next(cursor->source) : NULL;

	if (page)
		enqueue(merge, cursor, page);
	return page;
}

static uint64_t time_of(const struct cursor *cursor, const struct page_reader *reader)
{
	return cursor->corrects_time ? cursor->source->correct_time(cursor->source, reader->ts)
				     : reader->ts;
}

static void open_page(struct merge *merge, struct cursor *cursor)
{
	uint64_t before = cursor->reader.ts;

	merge->damaged += page_open(&cursor->machine, cursor->page, &cursor->reader) < 0;
	cursor->at_loss = cursor->has_offered = cursor->page->follows_loss;
	/* A mark on its own comes no earlier than what it follows. */
	if (cursor->at_loss && cursor->reader.next == cursor->reader.end)
		cursor->reader.ts = MAX(cursor->reader.ts, before);
	if (!cursor->at_loss || cursor->cpu_buffer.internal)
		return;
	merge->lost_until = MAX(merge->lost_until, time_of(cursor, &cursor->reader));
	if (cursor->cpu_buffer.holds_syscalls)
		return;
	merge->gap_from = merge->gap_to ? MIN(merge->gap_from, cursor->ts) : cursor->ts;
	merge->gap_to = MAX(merge->gap_to, time_of(cursor, &cursor->reader));
}

/* The place that has `wanted`, among those for the level of the record `data`; or NULL. */
static const unsigned char **find_taken(struct cursor *cursor, const unsigned char *data,
					const unsigned char *wanted)
{
	const unsigned char **taken = cursor->taken[context_level(data[COMMON_FLAGS])];

	for (size_t i = 0; i < MAX_TRAILING_STACKS; i++)
		if (taken[i] == wanted)
			return &taken[i];
	return NULL;
}

static bool pass_taken(struct cursor *cursor)
{
	const unsigned char **taken = find_taken(cursor, cursor->reader.data, cursor->reader.data);

	if (!taken)
		return false;
	*taken = NULL;
	cursor->taken_count--;
	return true;
}

/* Moves to the next record or mark. Returns false, with no page left, if there is none. */
static bool advance(struct merge *merge, struct cursor *cursor)
{
	for (cursor->at_loss = false; !cursor->at_loss;) {
		int stepped = page_step(&cursor->machine, &cursor->reader);

		if (stepped > 0 && cursor->reader.size >= COMMON_SIZE) {
			if (!cursor->taken_count || !pass_taken(cursor))
				break;
			continue;
		}
		merge->damaged += stepped != 0;
		drop_page(merge, cursor);
		if (!cursor->page && !pull(merge, cursor))
			return false;
		open_page(merge, cursor);
	}
	cursor->ts = time_of(cursor, &cursor->reader);
	return true;
}

static bool earlier(const struct cursor *a, const struct cursor *b)
{
	if (a->ts != b->ts)
		return a->ts < b->ts;
	if (a->cpu_buffer.internal != b->cpu_buffer.internal)
		return a->cpu_buffer.internal;
	if (a->cpu_buffer.instance && b->cpu_buffer.instance &&
	    a->cpu_buffer.instance->number != b->cpu_buffer.instance->number)
		return a->cpu_buffer.instance->number < b->cpu_buffer.instance->number;
	return a->cpu_buffer.cpu != b->cpu_buffer.cpu ? a->cpu_buffer.cpu < b->cpu_buffer.cpu
						      : a->number < b->number;
}

static void sift_down(struct cursors *heap, struct cursor *cursor)
{
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->len; at = child) {
		child += child + 1 < heap->len && earlier(heap->at[child + 1], heap->at[child]);
		if (!earlier(heap->at[child], cursor))
			break;
		heap->at[at] = heap->at[child];
	}
	heap->at[at] = cursor;
}

static void heap_insert(struct cursors *heap, struct cursor *cursor)
{
	size_t at = heap->len;

	vec_push(heap, cursor);
	for (; at && earlier(cursor, heap->at[(at - 1) / 2]); at = (at - 1) / 2)
		heap->at[at] = heap->at[(at - 1) / 2];
	heap->at[at] = cursor;
}

/* Put off until the next call, since it may free the page that the caller is looking at. */
static void pass_given(struct merge *merge)
{
	struct cursor *cursor = merge->given;

	merge->given = NULL;
	if (cursor)
		sift_down(&merge->heap,
			  advance(merge, cursor) ? cursor : merge->heap.at[--merge->heap.len]);
}

static void start(struct merge *merge, struct cursor *cursor)
{
	open_page(merge, cursor);
	cursor->ts = time_of(cursor, &cursor->reader);
	if (cursor->at_loss || advance(merge, cursor))
		heap_insert(&merge->heap, cursor);
}

void merge_add_source(struct merge *merge, struct cpu_buffer cpu_buffer, struct page_source *source)
{
	size_t number = merge_add_cpu_buffer(merge, cpu_buffer);
	struct cursor *cursor = merge->cpu_buffers.at[number];

	pass_given(merge);
	cursor->source = source;
	cursor->machine = source->machine;
	cursor->corrects_time = source->correct_time;
	if (pull(merge, cursor))
		start(merge, cursor);
}

void merge_push(struct merge *merge, size_t cpu_buffer, struct page *page)
{
	struct cursor *cursor = merge->cpu_buffers.at[cpu_buffer];

	pass_given(merge);
	enqueue(merge, cursor, page);
	if (cursor->page == page)
		start(merge, cursor);
}

static struct record record_at(const struct cursor *cursor, const struct page_reader *reader,
			       uint64_t ts)
{
	return (struct record){ts, &cursor->cpu_buffer, reader->data, reader->size, 0};
}

static bool give_top(struct merge *merge, uint64_t until, struct record *record)
{
	const struct cursors *heap = &merge->heap;

	if (!heap->len || heap->at[0]->ts > until)
		return false;
	struct cursor *cursor = merge->given = heap->at[0];

	merge->rival_ts = UINT64_MAX;
	for (size_t child = 1; child < MIN(heap->len, 3); child++)
		merge->rival_ts = MIN(merge->rival_ts, heap->at[child]->ts);
	*record = record_at(cursor, &cursor->reader, cursor->ts);
	if (cursor->at_loss)
		record->lost = cursor->page->lost;
	return true;
}

static __attribute__((noinline)) FLATTEN bool advance_and_give(struct merge *merge, uint64_t until,
							       struct record *record)
{
	pass_given(merge);
	return give_top(merge, until, record);
}

static __attribute__((noinline)) FLATTEN bool sift_and_give(struct merge *merge, uint64_t until,
							    struct record *record)
{
	sift_down(&merge->heap, merge->given);
	merge->given = NULL;
	return give_top(merge, until, record);
}

/* Most records need no new page, and many come from the same CPU buffer as the one before. */
bool merge_next(struct merge *merge, uint64_t until, struct record *record)
{
	struct cursor *cursor = merge->given;

	if (!cursor || cursor->taken_count || cursor->corrects_time ||
	    !page_step_short(&cursor->machine, &cursor->reader))
		return advance_and_give(merge, until, record);
	cursor->at_loss = false;
	cursor->ts = cursor->reader.ts;
	if (cursor->ts >= merge->rival_ts || cursor->ts > until)
		return sift_and_give(merge, until, record);
	*record = record_at(cursor, &cursor->reader, cursor->ts);
	return true;
}

static bool page_stands_alone(const struct merge *merge, const struct cursor *cursor,
			      uint64_t until)
{
	const struct page *next = cursor->page->next;
	uint64_t end = next ? page_time(&cursor->machine, next) : UINT64_MAX;

	if (!next || end > until || cursor->cpu_buffer.internal || cursor->taken_count)
		return false;
	vec_each(other, &merge->heap)
		if ((*other)->ts <= end && *other != cursor &&
		    ((*other)->cpu_buffer.internal ||
		     (*other)->cpu_buffer.cpu == cursor->cpu_buffer.cpu))
			return false;
	return true;
}

bool merge_offer_page(struct merge *merge, uint64_t until, page_taker *take, void *context)
{
	pass_given(merge);
	struct cursor *cursor = merge->heap.len ? merge->heap.at[0] : NULL;

	if (!cursor || cursor->has_offered || cursor->ts > until)
		return false;
	const struct record first = record_at(cursor, &cursor->reader, cursor->ts);

	cursor->has_offered = true;
	if (!page_stands_alone(merge, cursor, until) || !take(context, &first, cursor->page))
		return false;
	cursor->reader.next = cursor->reader.end;
	merge->given = cursor;
	return true;
}

bool merge_take_trailing_stack(struct merge *merge, int type, struct record *record)
{
	struct cursor *cursor = merge->given;
	struct page_reader ahead = cursor->reader;
	const struct page *page = cursor->page;
	int level = context_level(ahead.data[COMMON_FLAGS]);

	for (int seen = 0; seen < TRAILING_STACK_REACH; seen++) {
		if (page_step(&cursor->machine, &ahead) <= 0) {
			if (!page->next && merge->waiting < AHEAD_LIMIT)
				pull(merge, cursor);
			if (!page->next || page->next->follows_loss)
				return false;
			page_open(&cursor->machine, page->next, &ahead);
			page = page->next;
			continue;
		}
		/* The rest of this page will be skipped as damaged. */
		if (ahead.size < COMMON_SIZE)
			return false;
		if (context_level(ahead.data[COMMON_FLAGS]) > level ||
		    (cursor->taken_count && find_taken(cursor, ahead.data, ahead.data)))
			continue;
		if (type_of(merge, &ahead) != type ||
		    context_level(ahead.data[COMMON_FLAGS]) != level ||
		    memcmp(ahead.data + COMMON_PID, cursor->reader.data + COMMON_PID, 4) != 0)
			return false;
		const unsigned char **place = find_taken(cursor, ahead.data, NULL);

		if (!place)
			return false;
		*place = ahead.data;
		cursor->taken_count++;
		*record = record_at(cursor, &ahead, time_of(cursor, &ahead));
		return true;
	}
	return false;
}

bool merge_cpu_buffer_has(const struct merge *merge, uint64_t until,
			  bool (*is_it)(const void *context, const struct record *record),
			  const void *context)
{
	const struct cursor *cursor = merge->given;
	struct page_reader ahead = cursor->reader;

	for (struct page *page = cursor->page;; page = page->next) {
		while (page_step(&cursor->machine, &ahead) > 0 && ahead.size >= COMMON_SIZE) {
			struct record record = record_at(cursor, &ahead, time_of(cursor, &ahead));

			if (record.ts > until || is_it(context, &record))
				return record.ts <= until;
		}
		if (!page->next || page->next->follows_loss)
			return page->next;
		page_open(&cursor->machine, page->next, &ahead);
	}
}

struct page_reader merge_peek(const struct merge *merge, uint64_t *before)
{
	const struct cursor *cursor = merge->given;

	*before = cursor->taken_count || cursor->corrects_time ? 0 : merge->rival_ts;
	return cursor->reader;
}

void merge_skip_to(struct merge *merge, struct page_reader reader)
{
	merge->given->reader = reader;
	merge->given->ts = time_of(merge->given, &reader);
}

bool merge_take_gap(struct merge *merge, uint64_t *from, uint64_t *to)
{
	*from = merge->gap_from;
	*to = merge->gap_to;
	merge->gap_to = 0;
	return *to;
}

uint64_t merge_lost_until(const struct merge *merge)
{
	return merge->lost_until;
}

size_t merge_waiting_pages(const struct merge *merge)
{
	return merge->waiting / merge->machine.page_size;
}

uint64_t merge_damaged_pages(const struct merge *merge)
{
	return merge->damaged;
}
