/*
 * Finds the chunks that lie outside a --time range and can be skipped. The first and last chunks
 * are always read, to learn when the recording begins and ends.
 */
#include "source/dat/reader.h"

struct chunks {
	VEC(struct dat_chunk);
};

/* Returns the first chunk that starts after `ts`. Sets `*failed` if a chunk is unreadable. */
static size_t first_after(struct dat_cpu_buffer *cpu_buffer, const struct chunks *chunks,
			  uint64_t ts, bool *failed)
{
	AUTO(buf) struct buf pages = {0};
	size_t low = 0, high = chunks->len;

	while (low < high && !*failed) {
		size_t middle = low + (high - low) / 2;
		const struct dat_chunk *chunk = &chunks->at[middle];

		if (!dat_decompress(cpu_buffer->reader, chunk->at + DAT_CHUNK_HEAD_SIZE, chunk->len,
				    chunk->size, &pages))
			*failed = true;
		else if (machine_number(&cpu_buffer->reader->machine, pages.data, sizeof(ts),
					false) > ts)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static struct dat_skip skip_of(const struct chunks *chunks, size_t first, size_t end)
{
	if (first >= end)
		return (struct dat_skip){0};
	return (struct dat_skip){chunks->at[first].at, chunks->at[end].at, (uint32_t)(end - first)};
}

void dat_plan_skips(struct dat_cpu_buffer *cpu_buffer)
{
	const struct recording *recording = cpu_buffer->reader->recording;
	struct chunks chunks = {0};
	struct dat_chunk chunk;
	bool failed = false;

	for (uint64_t at = cpu_buffer->at; dat_chunk_at(cpu_buffer, at, &chunk);
	     at += DAT_CHUNK_HEAD_SIZE + chunk.len)
		vec_push(&chunks, chunk);
	size_t before = recording->from
				? first_after(cpu_buffer, &chunks, recording->from - 1, &failed)
				: 0;
	size_t after = first_after(cpu_buffer, &chunks, recording->to, &failed);

	/* Keep one more chunk at each end, for the first events and the last event's stack. */
	if (!failed && chunks.len && chunks.len == cpu_buffer->chunks_left) {
		cpu_buffer->skips[0] = skip_of(&chunks, 1, before ? before - 1 : 0);
		cpu_buffer->skips[1] = skip_of(&chunks, MAX(before, after) + 1, chunks.len - 1);
	}
	vec_free(&chunks);
}
