#include "base/output.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/pool.h"

/* Enough that no thread runs dry while the oldest is being waited for. */
#define BATCHES_A_THREAD 4

/* Its bytes follow it. */
struct gap {
	size_t at; /* in the text around it */
	struct filling filling;
};

struct batch {
	struct job job;
	struct buf around, gaps;
	struct buf text;
};

/* A ring, with the oldest at `next`. */
struct batches {
	struct pool *pool;
	size_t count, next;
	struct batch at[];
};

static size_t size_of(const struct gap *gap)
{
	return (sizeof(*gap) + gap->filling.len + alignof(struct gap) - 1) & -alignof(struct gap);
}

static void fill_gaps(struct job *job)
{
	struct batch *batch = (struct batch *)job;
	const char *around = buf_str(&batch->around);
	size_t copied = 0;

	for (size_t at = 0; at < batch->gaps.len;) {
		struct gap *gap = (struct gap *)(batch->gaps.data + at);

		buf_add(&batch->text, around + copied, gap->at - copied);
		gap->filling.bytes = gap + 1;
		gap->filling.fill(&batch->text, &gap->filling);
		copied = gap->at;
		at += size_of(gap);
	}
	buf_add(&batch->text, around + copied, batch->around.len - copied);
	batch->around.len = batch->gaps.len = 0;
}

void output_share(struct output *out, struct pool *pool)
{
	if (!pool)
		return;
	size_t count = BATCHES_A_THREAD * (pool_threads(pool) + 1);

	out->batches = mem_zalloc(sizeof(*out->batches) + count * sizeof(struct batch));
	*out->batches = (struct batches){pool, count, 0};
}

void output_leave_gap(struct output *out, const struct filling *filling)
{
	struct gap gap = {out->buf.len, *filling};
	char *room = buf_reserve(&out->gaps, size_of(&gap));

	memcpy(mempcpy(room, &gap, sizeof(gap)), filling->bytes, filling->len);
	out->gaps.len += size_of(&gap);
}

static void write_out(struct output *out, struct buf *text)
{
	if (!out->error && text->len && fd_write_all(out->fd, text->data, text->len) < 0)
		out->error = errno;
	text->len = 0;
	out->flushes++;
}

/* Writes it, and so frees it for new text. */
static struct batch *finish_oldest(struct output *out)
{
	struct batches *batches = out->batches;
	struct batch *batch = &batches->at[batches->next++];

	batches->next %= batches->count;
	pool_wait(batches->pool, &batch->job);
	write_out(out, &batch->text);
	return batch;
}

static void hand_over(struct output *out)
{
	struct batch *batch = finish_oldest(out);

	if (!out->gaps.len) {
		buf_swap(&out->buf, &batch->text);
		return;
	}
	buf_swap(&out->buf, &batch->around);
	buf_swap(&out->gaps, &batch->gaps);
	batch->job.run = fill_gaps;
	pool_add(out->batches->pool, &batch->job, false);
}

int output_pass_on(struct output *out)
{
	if (out->batches)
		hand_over(out);
	else if (out->fd >= 0)
		write_out(out, &out->buf);
	return out->error ? -1 : 0;
}

int output_flush(struct output *out)
{
	output_pass_on(out);
	for (size_t i = 0; out->batches && i < out->batches->count; i++)
		finish_oldest(out);
	return out->error ? -1 : 0;
}

void output_release(struct output *out)
{
	for (size_t i = 0; out->batches && i < out->batches->count; i++) {
		struct batch *batch = &out->batches->at[i];

		pool_wait(out->batches->pool, &batch->job);
		buf_release(&batch->around);
		buf_release(&batch->gaps);
		buf_release(&batch->text);
	}
	mem_release(&out->batches);
	buf_release(&out->gaps);
	buf_release(&out->buf);
}
