/*
 * Decompresses each CPU buffer's next chunk on another thread. Errors are ignored here; the main
 * thread reads a failed chunk again and reports it.
 */
#include <zstd.h>

#include "base/pool.h"
#include "source/dat/reader.h"

#define MAX_READAHEADS 32
#define MAX_READAHEAD_SIZE ((uint64_t)1 << 20)

struct dat_readahead {
	struct job job;
	const struct dat_reader *reader;
	struct dat_readahead *next_spare;
	struct dat_chunk chunk;
	ZSTD_DCtx *zstd;
	struct buf packed, pages;
	bool is_whole;
};

static void decompress(struct job *job)
{
	struct dat_readahead *ahead = (struct dat_readahead *)job;
	const struct dat_chunk *chunk = &ahead->chunk;
	struct error ignored;

	ahead->is_whole =
		input_read_at(&ahead->reader->recording->input, chunk->at + DAT_CHUNK_HEAD_SIZE,
			      (size_t)chunk->len, &ahead->packed, &ignored) == 0 &&
		dat_decompress_bytes(ahead->reader, ahead->zstd, &ahead->packed, chunk->size,
				     &ahead->pages);
}

void dat_readahead_start(struct dat_cpu_buffer *cpu_buffer)
{
	struct dat_reader *reader = cpu_buffer->reader;
	struct dat_readahead *ahead = reader->spare_aheads;
	struct dat_chunk chunk;

	if (!reader->recording->source.pool || (!ahead && reader->aheads == MAX_READAHEADS) ||
	    !dat_chunk_at(cpu_buffer, cpu_buffer->at, &chunk) || chunk.size > MAX_READAHEAD_SIZE)
		return;
	if (!ahead) {
		ahead = mem_zalloc(sizeof(*ahead));
		*ahead = (struct dat_readahead){
			.job.run = decompress, .reader = reader, .zstd = ZSTD_createDCtx()};
		reader->aheads++;
	}
	reader->spare_aheads = ahead->next_spare;
	ahead->chunk = chunk;
	cpu_buffer->ahead = ahead;
	pool_add(reader->recording->source.pool, &ahead->job, true);
}

bool dat_readahead_take(struct dat_cpu_buffer *cpu_buffer)
{
	struct dat_readahead *ahead = cpu_buffer->ahead;

	if (!ahead)
		return false;
	pool_wait(cpu_buffer->reader->recording->source.pool, &ahead->job);
	cpu_buffer->ahead = NULL;
	ahead->next_spare = cpu_buffer->reader->spare_aheads;
	cpu_buffer->reader->spare_aheads = ahead;
	if (!ahead->is_whole || ahead->chunk.at != cpu_buffer->at)
		return false;
	buf_swap(&cpu_buffer->pages, &ahead->pages);
	return true;
}

void dat_readahead_release(struct dat_reader *reader)
{
	vec_each(cpu_buffer, &reader->cpu_buffers)
		dat_readahead_take(cpu_buffer);
	for (struct dat_readahead *ahead; (ahead = reader->spare_aheads);) {
		reader->spare_aheads = ahead->next_spare;
		ZSTD_freeDCtx(ahead->zstd);
		buf_release(&ahead->packed);
		buf_release(&ahead->pages);
		free(ahead);
	}
}
