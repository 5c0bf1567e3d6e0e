/* Supplies one CPU's pages to the merge on demand. A CPU buffer holds a few chunks at a time. */
#include "source/dat/reader.h"

/* trace-cmd puts ten pages in a chunk. */
#define CHUNK_SIZE_LIMIT ((uint64_t)16 << 20)
/* A chunk header, plus the magic number of its compressed data. */
#define CHUNK_PREFIX_SIZE (DAT_CHUNK_HEAD_SIZE + 4)
#define READ_SIZE ((size_t)60 << 10)
#define SEARCH_SIZE 1024
/* Limits on the memory of all CPU buffers, and on the bytes decompressed from bad chunks. */
#define HELD_LIMIT ((uint64_t)1 << 30)
#define WASTE_LIMIT ((uint64_t)1 << 30)

static void drop_rest(struct dat_cpu_buffer *cpu_buffer)
{
	cpu_buffer->at = cpu_buffer->end;
	cpu_buffer->is_cut = true;
}

/* Accounts for `size` bytes of memory. Returns false, and drops the CPU, if over the limit. */
static bool reserve_memory(struct dat_cpu_buffer *cpu_buffer, uint64_t size)
{
	struct dat_reader *reader = cpu_buffer->reader;
	uint64_t more = size > cpu_buffer->held ? size - cpu_buffer->held : 0;

	if (more > HELD_LIMIT - reader->held) {
		recording_damaged(reader->recording,
				  "its CPUs need over %" PRIu64
				  " MB at once, so CPU %d is left out",
				  HELD_LIMIT >> 20, cpu_buffer->cpu);
		drop_rest(cpu_buffer);
		return false;
	}
	reader->held += more;
	cpu_buffer->held += more;
	return true;
}

static void read_plain(struct dat_cpu_buffer *cpu_buffer)
{
	size_t page_size = cpu_buffer->buffer->page_size;
	size_t len = (size_t)MIN(MAX(READ_SIZE / page_size, 1) * page_size,
				 cpu_buffer->end - cpu_buffer->at);

	if (!reserve_memory(cpu_buffer, len + page_size))
		return;
	cpu_buffer->after_gap |= !recording_read_at(cpu_buffer->reader->recording, cpu_buffer->at,
						    len, &cpu_buffer->pages);
	cpu_buffer->at += len;
}

/* True if these bytes, read at offset `at`, look like the start of a chunk. */
static bool is_chunk(const struct dat_cpu_buffer *cpu_buffer, const char *prefix, uint64_t at)
{
	const struct dat_reader *reader = cpu_buffer->reader;
	uint64_t len = machine_number(&reader->machine, prefix, 4, false);
	uint64_t size = machine_number(&reader->machine, prefix + 4, 4, false);

	return len <= cpu_buffer->end - at - DAT_CHUNK_HEAD_SIZE && len <= 2 * size && size &&
	       size <= CHUNK_SIZE_LIMIT && size % cpu_buffer->buffer->page_size == 0 &&
	       dat_looks_compressed(reader, (const unsigned char *)prefix + DAT_CHUNK_HEAD_SIZE);
}

/* The chunk's length may be damaged, so scan for the next plausible chunk header. */
static void find_next_chunk(struct dat_cpu_buffer *cpu_buffer)
{
	struct buf *bytes = &cpu_buffer->reader->packed;

	for (cpu_buffer->at++; cpu_buffer->end - cpu_buffer->at >= CHUNK_PREFIX_SIZE;) {
		if (cpu_buffer->reader->wasted > WASTE_LIMIT ||
		    !recording_read_at(cpu_buffer->reader->recording, cpu_buffer->at,
				       (size_t)MIN(cpu_buffer->end - cpu_buffer->at, SEARCH_SIZE),
				       bytes))
			break;
		for (size_t i = 0; i + CHUNK_PREFIX_SIZE <= bytes->len; i++, cpu_buffer->at++)
			if (is_chunk(cpu_buffer, bytes->data + i, cpu_buffer->at))
				return;
	}
	cpu_buffer->at = cpu_buffer->end;
}

bool dat_chunk_at(const struct dat_cpu_buffer *cpu_buffer, uint64_t at, struct dat_chunk *chunk)
{
	struct dat_reader *reader = cpu_buffer->reader;
	struct buf *prefix = &reader->packed;
	struct error ignored;

	if (cpu_buffer->end - at < CHUNK_PREFIX_SIZE ||
	    input_read_at(&reader->recording->input, at, CHUNK_PREFIX_SIZE, prefix, &ignored) < 0 ||
	    !is_chunk(cpu_buffer, prefix->data, at))
		return false;
	*chunk = (struct dat_chunk){at, machine_number(&reader->machine, prefix->data, 4, false),
				    machine_number(&reader->machine, prefix->data + 4, 4, false)};
	return true;
}

uint64_t dat_chunk_after(const struct dat_cpu_buffer *cpu_buffer, const struct dat_chunk *chunk,
			 uint32_t *chunks_left)
{
	uint64_t at = chunk->at + DAT_CHUNK_HEAD_SIZE + chunk->len;

	--*chunks_left;
	for (const struct dat_skip *skip = cpu_buffer->skips;
	     skip < cpu_buffer->skips + ARRAY_SIZE(cpu_buffer->skips); skip++) {
		if (at == skip->at) {
			at = skip->end;
			*chunks_left -= skip->count;
		}
	}
	return at;
}

static bool decompress_chunk(struct dat_cpu_buffer *cpu_buffer, const struct dat_chunk *chunk)
{
	if (!dat_decompress(cpu_buffer->reader, chunk->at + DAT_CHUNK_HEAD_SIZE, chunk->len,
			    chunk->size, &cpu_buffer->pages))
		return false;
	cpu_buffer->at = dat_chunk_after(cpu_buffer, chunk, &cpu_buffer->chunks_left);
	return true;
}

static void read_chunk(struct dat_cpu_buffer *cpu_buffer)
{
	struct dat_reader *reader = cpu_buffer->reader;
	struct dat_chunk chunk;

	if (dat_chunk_at(cpu_buffer, cpu_buffer->at, &chunk)) {
		if (!reserve_memory(cpu_buffer, chunk.size + cpu_buffer->buffer->page_size))
			return;
		if (dat_readahead_take(cpu_buffer) || decompress_chunk(cpu_buffer, &chunk)) {
			dat_readahead_start(cpu_buffer);
			return;
		}
		reader->wasted += chunk.len + chunk.size;
	}
	recording_damaged(reader->recording, "the block of CPU %d at byte %" PRIu64 " is damaged",
			  cpu_buffer->cpu, cpu_buffer->at);
	cpu_buffer->after_gap = cpu_buffer->is_damaged = true;
	find_next_chunk(cpu_buffer);
}

static void finish(struct dat_cpu_buffer *cpu_buffer)
{
	if (cpu_buffer->chunks_left && !cpu_buffer->is_damaged && !cpu_buffer->is_cut) {
		recording_damaged(cpu_buffer->reader->recording,
				  "the blocks of CPU %d, up to byte %" PRIu64
				  ", are not as many as it says",
				  cpu_buffer->cpu, cpu_buffer->at);
		cpu_buffer->after_gap = true;
	}
	cpu_buffer->after_gap |= cpu_buffer->is_cut;
	cpu_buffer->reader->held -= cpu_buffer->held;
	buf_release(&cpu_buffer->pages);
}

/* Loads more pages. `pages` is left empty only at the end of the data. */
static void refill(struct dat_cpu_buffer *cpu_buffer)
{
	bool compressed = cpu_buffer->buffer->compressed;

	cpu_buffer->used = cpu_buffer->pages.len = 0;
	while (!cpu_buffer->pages.len &&
	       cpu_buffer->end - cpu_buffer->at >= (compressed ? CHUNK_PREFIX_SIZE : 1))
		(compressed ? read_chunk : read_plain)(cpu_buffer);
	if (!cpu_buffer->pages.len)
		finish(cpu_buffer);
}

static struct page *next_page(struct page_source *source)
{
	struct dat_cpu_buffer *cpu_buffer = (struct dat_cpu_buffer *)source;
	const struct machine *machine = &source->machine;

	if (cpu_buffer->used == cpu_buffer->pages.len && cpu_buffer->pages.data)
		refill(cpu_buffer);
	if (cpu_buffer->after_gap) {
		cpu_buffer->after_gap = false;
		return page_new_loss(machine, 0, 0);
	}
	size_t len = MIN(cpu_buffer->pages.len - cpu_buffer->used, machine->page_size);

	if (!len)
		return NULL;
	const char *bytes = cpu_buffer->pages.data + cpu_buffer->used;

	cpu_buffer->used += len;
	if (len == machine->page_size)
		return page_copy(machine, bytes);
	recording_damaged(cpu_buffer->reader->recording,
			  "the events of CPU %d end inside a page, at byte %" PRIu64,
			  cpu_buffer->cpu, cpu_buffer->end);
	cpu_buffer->is_cut = true;
	return page_copy_start(machine, bytes, len);
}

static uint64_t correct_time(const struct page_source *source, uint64_t ts)
{
	const struct dat_cpu_buffer *cpu_buffer = (const struct dat_cpu_buffer *)source;

	return dat_clock_correct(&cpu_buffer->reader->clock, cpu_buffer->cpu, ts);
}

void dat_cpu_buffer_start(struct dat_cpu_buffer *cpu_buffer, struct merge *merge)
{
	struct dat_reader *reader = cpu_buffer->reader;
	const struct dat_buffer *buffer = cpu_buffer->buffer;

	cpu_buffer->source =
		(struct page_source){reader->machine, next_page,
				     dat_clock_corrects(&reader->clock) ? correct_time : NULL};
	cpu_buffer->source.machine.page_size = buffer->page_size;
	if (buffer->compressed && cpu_buffer->end - cpu_buffer->at >= 4 &&
	    recording_read_at(reader->recording, cpu_buffer->at, 4, &reader->packed)) {
		cpu_buffer->chunks_left =
			(uint32_t)machine_number(&reader->machine, reader->packed.data, 4, false);
		cpu_buffer->at += 4;
		if (reader->recording->seeks && !buffer->internal &&
		    !cpu_buffer->source.correct_time)
			dat_plan_skips(cpu_buffer);
	}
	/* Even a lost-events marker needs a page, so skip a CPU buffer that cannot have one. */
	if (!reserve_memory(cpu_buffer, buffer->page_size))
		return;
	refill(cpu_buffer);
	merge_add_source(merge,
			 (struct cpu_buffer){.cpu = cpu_buffer->cpu,
					     .internal = buffer->internal,
					     .instance = reader->has_instances && !buffer->internal
								 ? &buffer->instance
								 : NULL},
			 &cpu_buffer->source);
}
