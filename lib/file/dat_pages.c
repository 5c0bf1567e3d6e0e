/* Gives the merge one CPU's pages as it asks for them. A lane holds one chunk at a time. */
#include "file/dat_reader.h"

/* trace-cmd puts ten pages in a chunk. */
#define CHUNK_SIZE_LIMIT ((uint64_t)16 << 20)
/* A chunk's head, and the mark that its packed data starts with. */
#define CHUNK_SIGN_SIZE (DAT_CHUNK_HEAD_SIZE + 4)
#define READ_SIZE ((size_t)60 << 10)
#define SEARCH_SIZE 1024
/* What all lanes may hold at once, and what may be spent on chunks that turn out bad. */
#define HELD_LIMIT ((uint64_t)1 << 30)
#define WASTE_LIMIT ((uint64_t)1 << 30)

static void give_up(struct dat_lane *lane)
{
	lane->at = lane->end;
	lane->is_cut = true;
}

/* Counts the room that the lane needs for `size` bytes. */
static bool may_hold(struct dat_lane *lane, uint64_t size)
{
	struct dat_reader *reader = lane->reader;
	uint64_t more = size > lane->held ? size - lane->held : 0;

	if (more > HELD_LIMIT - reader->held) {
		recording_damaged(reader->recording,
				  "its CPUs need over %" PRIu64
				  " MB at once, so CPU %d is left out",
				  HELD_LIMIT >> 20, lane->cpu);
		give_up(lane);
		return false;
	}
	reader->held += more;
	lane->held += more;
	return true;
}

static void read_plain(struct dat_lane *lane)
{
	size_t page_size = lane->buffer->page_size;
	size_t len = (size_t)MIN(MAX(READ_SIZE / page_size, 1) * page_size, lane->end - lane->at);

	if (!may_hold(lane, len + page_size))
		return;
	lane->after_gap |= !recording_read_at(lane->reader->recording, lane->at, len, &lane->pages);
	lane->at += len;
}

/* Whether these bytes, at `at`, can be the start of one of the lane's chunks. */
static bool is_chunk(const struct dat_lane *lane, const char *sign, uint64_t at)
{
	const struct dat_reader *reader = lane->reader;
	uint64_t len = machine_number(&reader->machine, sign, 4, false);
	uint64_t size = machine_number(&reader->machine, sign + 4, 4, false);

	return len <= lane->end - at - DAT_CHUNK_HEAD_SIZE && len <= 2 * size && size &&
	       size <= CHUNK_SIZE_LIMIT && size % lane->buffer->page_size == 0 &&
	       dat_looks_packed(reader, (const unsigned char *)sign + DAT_CHUNK_HEAD_SIZE);
}

/* The damage may be in a chunk's length, so the next one is found by its looks. */
static void find_next_chunk(struct dat_lane *lane)
{
	struct buf *bytes = &lane->reader->packed;

	for (lane->at++; lane->end - lane->at >= CHUNK_SIGN_SIZE;) {
		if (lane->reader->wasted > WASTE_LIMIT ||
		    !recording_read_at(lane->reader->recording, lane->at,
				       (size_t)MIN(lane->end - lane->at, SEARCH_SIZE), bytes))
			break;
		for (size_t i = 0; i + CHUNK_SIGN_SIZE <= bytes->len; i++, lane->at++)
			if (is_chunk(lane, bytes->data + i, lane->at))
				return;
	}
	lane->at = lane->end;
}

bool dat_chunk_at(const struct dat_lane *lane, uint64_t at, struct dat_chunk *chunk)
{
	struct dat_reader *reader = lane->reader;
	struct buf *sign = &reader->packed;
	struct error ignored;

	if (lane->end - at < CHUNK_SIGN_SIZE ||
	    input_read_at(&reader->recording->input, at, CHUNK_SIGN_SIZE, sign, &ignored) < 0 ||
	    !is_chunk(lane, sign->data, at))
		return false;
	*chunk = (struct dat_chunk){at, machine_number(&reader->machine, sign->data, 4, false),
				    machine_number(&reader->machine, sign->data + 4, 4, false)};
	return true;
}

static void pass_chunk(struct dat_lane *lane, const struct dat_chunk *chunk)
{
	lane->at += DAT_CHUNK_HEAD_SIZE + chunk->len;
	lane->chunks_left--;
	for (const struct dat_skip *skip = lane->skips;
	     skip < lane->skips + ARRAY_SIZE(lane->skips); skip++) {
		if (lane->at == skip->at) {
			lane->at = skip->end;
			lane->chunks_left -= skip->count;
		}
	}
	dat_ahead_start(lane);
}

static void read_chunk(struct dat_lane *lane)
{
	struct dat_reader *reader = lane->reader;
	struct dat_chunk chunk;

	if (dat_chunk_at(lane, lane->at, &chunk)) {
		if (!may_hold(lane, chunk.size + lane->buffer->page_size))
			return;
		if (dat_ahead_take(lane) || dat_unpack(reader, chunk.at + DAT_CHUNK_HEAD_SIZE,
						       chunk.len, chunk.size, &lane->pages)) {
			pass_chunk(lane, &chunk);
			return;
		}
		reader->wasted += chunk.len + chunk.size;
	}
	recording_damaged(reader->recording, "the block of CPU %d at byte %" PRIu64 " is damaged",
			  lane->cpu, lane->at);
	lane->after_gap = lane->is_damaged = true;
	find_next_chunk(lane);
}

static void finish(struct dat_lane *lane)
{
	if (lane->chunks_left && !lane->is_damaged && !lane->is_cut) {
		recording_damaged(lane->reader->recording,
				  "the blocks of CPU %d, up to byte %" PRIu64
				  ", are not as many as it says",
				  lane->cpu, lane->at);
		lane->after_gap = true;
	}
	lane->after_gap |= lane->is_cut;
	lane->reader->held -= lane->held;
	buf_release(&lane->pages);
}

/* Leaves the lane with nothing in hand only at its end. */
static void refill(struct dat_lane *lane)
{
	bool compressed = lane->buffer->compressed;

	lane->used = lane->pages.len = 0;
	while (!lane->pages.len && lane->end - lane->at >= (compressed ? CHUNK_SIGN_SIZE : 1))
		(compressed ? read_chunk : read_plain)(lane);
	if (!lane->pages.len)
		finish(lane);
}

static struct page *next_page(struct page_source *source)
{
	struct dat_lane *lane = (struct dat_lane *)source;
	const struct machine *machine = &source->machine;

	if (lane->used == lane->pages.len && lane->pages.data)
		refill(lane);
	if (lane->after_gap) {
		lane->after_gap = false;
		return page_new_loss(machine, 0, 0);
	}
	size_t len = MIN(lane->pages.len - lane->used, machine->page_size);

	if (!len)
		return NULL;
	const char *bytes = lane->pages.data + lane->used;

	lane->used += len;
	if (len == machine->page_size)
		return page_copy(machine, bytes);
	recording_damaged(lane->reader->recording,
			  "the events of CPU %d end inside a page, at byte %" PRIu64, lane->cpu,
			  lane->end);
	lane->is_cut = true;
	return page_copy_start(machine, bytes, len);
}

static uint64_t correct_time(const struct page_source *source, uint64_t ts)
{
	const struct dat_lane *lane = (const struct dat_lane *)source;

	return dat_clock_correct(&lane->reader->clock, lane->cpu, ts);
}

void dat_lane_start(struct dat_lane *lane, struct merge *merge)
{
	struct dat_reader *reader = lane->reader;
	const struct dat_buffer *buffer = lane->buffer;

	lane->source =
		(struct page_source){reader->machine, next_page,
				     dat_clock_corrects(&reader->clock) ? correct_time : NULL};
	lane->source.machine.page_size = buffer->page_size;
	if (buffer->compressed && lane->end - lane->at >= 4 &&
	    recording_read_at(reader->recording, lane->at, 4, &reader->packed)) {
		lane->chunks_left =
			(uint32_t)machine_number(&reader->machine, reader->packed.data, 4, false);
		lane->at += 4;
		if (reader->recording->seeks && !buffer->internal && !lane->source.correct_time)
			dat_plan_skips(lane);
	}
	/* Even a mark of loss takes a page, so a lane with no room for one stays out. */
	if (!may_hold(lane, buffer->page_size))
		return;
	refill(lane);
	merge_add_source(merge,
			 (struct lane){.cpu = lane->cpu,
				       .internal = buffer->internal,
				       .instance = reader->has_instances && !buffer->internal
							   ? &buffer->instance
							   : NULL},
			 &lane->source);
}
