#include "base/writer.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>

#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"

/* Enough chunks to keep every thread busy while the writer waits for the oldest. */
#define CHUNKS_PER_THREAD 4

/* The filling's bytes follow this struct in memory. */
struct gap {
	size_t at; /* the offset in the surrounding text */
	struct filling filling;
};

struct chunk {
	struct job job;
	struct buf around, gaps;
	struct buf text;
};

/* A ring buffer of chunks. `next` is the oldest. */
struct chunks {
	struct pool *pool;
	size_t count, next;
	struct chunk at[];
};

static size_t size_of(const struct gap *gap)
{
	return (sizeof(*gap) + gap->filling.len + alignof(struct gap) - 1) & -alignof(struct gap);
}

static void fill_gaps(struct job *job)
{
	struct chunk *chunk = (struct chunk *)job;
	const char *around = buf_str(&chunk->around);
	size_t copied = 0;

	for (size_t at = 0; at < chunk->gaps.len;) {
		struct gap *gap = (struct gap *)(chunk->gaps.data + at);

		buf_add(&chunk->text, around + copied, gap->at - copied);
		gap->filling.bytes = gap + 1;
		gap->filling.fill(&chunk->text, &gap->filling);
		copied = gap->at;
		at += size_of(gap);
	}
	buf_add(&chunk->text, around + copied, chunk->around.len - copied);
	chunk->around.len = chunk->gaps.len = 0;
}

void writer_share(struct writer *out, struct pool *pool)
{
	if (!pool)
		return;
	size_t count = CHUNKS_PER_THREAD * (pool_threads(pool) + 1);

	out->chunks = mem_zalloc(sizeof(*out->chunks) + count * sizeof(struct chunk));
	*out->chunks = (struct chunks){pool, count, 0};
}

void writer_leave_gap(struct writer *out, const struct filling *filling)
{
	struct gap gap = {out->buf.len, *filling};
	char *room = buf_reserve(&out->gaps, size_of(&gap));

	memcpy(mempcpy(room, &gap, sizeof(gap)), filling->bytes, filling->len);
	out->gaps.len += size_of(&gap);
}

static void write_out(struct writer *out, struct buf *text)
{
	/* EINVAL is a pipe or a device, which has nothing to truncate. */
	if (out->truncates && ftruncate(out->fd, 0) < 0 && errno != EINVAL)
		out->error = errno;
	out->truncates = false;
	if (!out->error && text->len && fd_write_all(out->fd, text->data, text->len) < 0)
		out->error = errno;
	text->len = 0;
	out->flushes++;
}

/* Waits for the oldest chunk, writes it, and returns it for reuse. */
static struct chunk *finish_oldest(struct writer *out)
{
	struct chunks *chunks = out->chunks;
	struct chunk *chunk = &chunks->at[chunks->next++];

	chunks->next %= chunks->count;
	pool_wait(chunks->pool, &chunk->job);
	write_out(out, &chunk->text);
	return chunk;
}

static void queue_chunk(struct writer *out)
{
	struct chunk *chunk = finish_oldest(out);

	if (!out->gaps.len) {
		buf_swap(&out->buf, &chunk->text);
		return;
	}
	buf_swap(&out->buf, &chunk->around);
	buf_swap(&out->gaps, &chunk->gaps);
	chunk->job.run = fill_gaps;
	pool_add(out->chunks->pool, &chunk->job);
}

int writer_pass_on(struct writer *out)
{
	if (out->chunks)
		queue_chunk(out);
	else if (out->fd >= 0)
		write_out(out, &out->buf);
	return out->error ? -1 : 0;
}

int writer_flush(struct writer *out)
{
	writer_pass_on(out);
	for (size_t i = 0; out->chunks && i < out->chunks->count; i++)
		finish_oldest(out);
	return out->error ? -1 : 0;
}

void writer_release(struct writer *out)
{
	for (size_t i = 0; out->chunks && i < out->chunks->count; i++) {
		struct chunk *chunk = &out->chunks->at[i];

		pool_wait(out->chunks->pool, &chunk->job);
		buf_release(&chunk->around);
		buf_release(&chunk->gaps);
		buf_release(&chunk->text);
	}
	mem_release(&out->chunks);
	buf_release(&out->gaps);
	buf_release(&out->buf);
}
