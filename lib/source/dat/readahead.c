/*
 * Decompresses each CPU buffer's next chunks on other threads. Errors are ignored here; the main
 * thread reads failed chunks again and reports them.
 */
#include <zstd.h>

#include "base/pool.h"
#include "source/dat/reader.h"

#define MAX_READAHEADS 32
#define MAX_CHUNK_SIZE ((uint64_t)1 << 20)
/* A job takes several small chunks, since one is done sooner than a thread wakes. */
#define JOB_SIZE ((uint64_t)256 << 10)
/* With many CPU buffers, jobs are smaller: one for each has at most this many bytes in all. */
#define ALL_JOBS_SIZE ((uint64_t)2 << 20)

/* Chunks of one CPU buffer, in the order in which they are read. */
struct dat_readahead {
	struct job job;
	const struct dat_reader *reader;
	struct dat_readahead *next; /* of its CPU buffer, or of the spare ones */
	struct {
		VEC(struct dat_chunk);
	} chunks;
	ZSTD_DCtx *zstd;
	struct buf packed, pages;
	bool is_whole;
};

static void decompress(struct job *job)
{
	struct dat_readahead *ahead = (struct dat_readahead *)job;
	struct error ignored;

	ahead->pages.len = 0;
	ahead->is_whole = false;
	vec_each(chunk, &ahead->chunks)
		if (input_read_at(&ahead->reader->recording->input, chunk->at + DAT_CHUNK_HEAD_SIZE,
				  (size_t)chunk->len, &ahead->packed, &ignored) < 0 ||
		    !dat_decompress_bytes(ahead->reader, ahead->zstd, &ahead->packed, chunk->size,
					  &ahead->pages))
			return;
	ahead->is_whole = true;
}

static void add_spare(struct dat_reader *reader, struct dat_readahead *ahead)
{
	ahead->next = reader->spare_aheads;
	reader->spare_aheads = ahead;
}

/* Queues a job for the chunks from `ahead_at`. NULL if it cannot. */
static struct dat_readahead *queue_job(struct dat_cpu_buffer *cpu_buffer)
{
	struct dat_reader *reader = cpu_buffer->reader;
	uint64_t most = MIN(JOB_SIZE, ALL_JOBS_SIZE / reader->cpu_buffers.len), size = 0;

	if (!reader->spare_aheads && reader->aheads < MAX_READAHEADS) {
		add_spare(reader, mem_zalloc(sizeof(struct dat_readahead)));
		*reader->spare_aheads = (struct dat_readahead){
			.job.run = decompress, .reader = reader, .zstd = ZSTD_createDCtx()};
		reader->aheads++;
	}
	struct dat_readahead *ahead = reader->spare_aheads;

	if (!ahead)
		return NULL;
	ahead->chunks.len = 0;
	for (struct dat_chunk chunk; dat_chunk_at(cpu_buffer, cpu_buffer->ahead_at, &chunk) &&
				     size + chunk.size <= (size ? most : MAX_CHUNK_SIZE);
	     size += chunk.size) {
		vec_push(&ahead->chunks, chunk);
		cpu_buffer->ahead_at = dat_chunk_after(cpu_buffer, &chunk, &(uint32_t){0});
	}
	if (!size)
		return NULL;
	reader->spare_aheads = ahead->next;
	ahead->next = NULL;
	pool_add(reader->recording->source.pool, &ahead->job);
	return ahead;
}

void dat_readahead_start(struct dat_cpu_buffer *cpu_buffer)
{
	const struct dat_reader *reader = cpu_buffer->reader;
	const struct pool *pool = reader->recording->source.pool;

	if (!pool)
		return;
	/* One busy CPU buffer can occupy every thread, but must leave the others their share. */
	size_t share = MAX(MAX_READAHEADS / reader->cpu_buffers.len, 1);
	struct dat_readahead **link = &cpu_buffer->ahead;

	cpu_buffer->ahead_at = MAX(cpu_buffer->ahead_at, cpu_buffer->at);
	for (size_t left = MIN(share, pool_threads(pool) + 2); left; left--, link = &(*link)->next)
		if (!*link && !(*link = queue_job(cpu_buffer)))
			return;
}

/* The result is a spare one, which is intact until the next job is queued. */
static struct dat_readahead *finish_first(struct dat_cpu_buffer *cpu_buffer)
{
	struct dat_readahead *ahead = cpu_buffer->ahead;

	pool_wait(cpu_buffer->reader->recording->source.pool, &ahead->job);
	cpu_buffer->ahead = ahead->next;
	add_spare(cpu_buffer->reader, ahead);
	return ahead;
}

bool dat_readahead_take(struct dat_cpu_buffer *cpu_buffer)
{
	while (cpu_buffer->ahead && cpu_buffer->ahead->chunks.at[0].at <= cpu_buffer->at) {
		struct dat_readahead *ahead = finish_first(cpu_buffer);

		if (!ahead->is_whole || ahead->chunks.at[0].at != cpu_buffer->at)
			continue;
		buf_swap(&cpu_buffer->pages, &ahead->pages);
		vec_each(chunk, &ahead->chunks)
			cpu_buffer->at =
				dat_chunk_after(cpu_buffer, chunk, &cpu_buffer->chunks_left);
		return true;
	}
	return false;
}

void dat_readahead_release(struct dat_reader *reader)
{
	vec_each(cpu_buffer, &reader->cpu_buffers)
		while (cpu_buffer->ahead)
			finish_first(cpu_buffer);
	for (struct dat_readahead *ahead; (ahead = reader->spare_aheads);) {
		reader->spare_aheads = ahead->next;
		ZSTD_freeDCtx(ahead->zstd);
		vec_free(&ahead->chunks);
		buf_release(&ahead->packed);
		buf_release(&ahead->pages);
		free(ahead);
	}
}
