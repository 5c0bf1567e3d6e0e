#include "source/live/spool.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

struct spool {
	void (*consume)(void *context, struct spool *spool);
	void *context;
	struct batch *taken;
	pthread_t thread;
	pthread_mutex_t mutex; /* guards all below */
	pthread_cond_t changed;
	int thread_id;
	struct batch *first;
	struct batch **end;
	size_t bytes;
	bool closed;
	bool refused;
};

static bool has_stack(const struct sample *sample)
{
	return sample->type == SAMPLE_STACK || sample->type == SAMPLE_TIMED;
}

void sample_free(struct sample *sample)
{
	while (sample && (!has_stack(sample) || !sample->stack.borrowers--)) {
		struct sample *lender = has_stack(sample) ? sample->stack.lender : NULL;

		free(sample);
		sample = lender;
	}
}

void samples_release(struct samples *samples)
{
	vec_each(sample, samples)
		sample_free(*sample);
	vec_free(samples);
}

void batch_free(struct batch *batch)
{
	vec_each(item, &batch->pages)
		free(item->page);
	vec_free(&batch->pages);
	vec_free(&batch->new_cpu_buffers);
	samples_release(&batch->samples);
	vec_free(&batch->join_rules);
	free(batch);
}

struct batch *spool_take(struct spool *spool)
{
	size_t bytes = spool->taken ? spool->taken->bytes : 0;

	if (spool->taken)
		batch_free(spool->taken);
	pthread_mutex_lock(&spool->mutex);
	spool->bytes -= bytes;
	while (!spool->first && !spool->closed)
		pthread_cond_wait(&spool->changed, &spool->mutex);
	spool->taken = spool->first;
	if (spool->taken && !(spool->first = spool->taken->next))
		spool->end = &spool->first;
	pthread_mutex_unlock(&spool->mutex);
	return spool->taken;
}

static void *run_consumer(void *context)
{
	struct spool *spool = context;

	pthread_mutex_lock(&spool->mutex);
	spool->thread_id = gettid();
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->mutex);
	spool->consume(spool->context, spool);
	pthread_mutex_lock(&spool->mutex);
	spool->refused = true;
	pthread_mutex_unlock(&spool->mutex);
	while (spool_take(spool))
		continue;
	return NULL;
}

struct spool *spool_start(void (*consume)(void *context, struct spool *spool), void *context,
			  struct error *err)
{
	struct spool *spool = mem_zalloc(sizeof(*spool));

	*spool = (struct spool){.consume = consume,
				.context = context,
				.mutex = PTHREAD_MUTEX_INITIALIZER,
				.changed = PTHREAD_COND_INITIALIZER,
				.end = &spool->first};
	errno = pthread_create(&spool->thread, NULL, run_consumer, spool);
	if (errno) {
		error_fill_errno(err, "cannot start a thread");
		free(spool);
		return NULL;
	}
	pthread_mutex_lock(&spool->mutex);
	while (!spool->thread_id)
		pthread_cond_wait(&spool->changed, &spool->mutex);
	pthread_mutex_unlock(&spool->mutex);
	return spool;
}

int spool_thread_id(const struct spool *spool)
{
	return spool->thread_id;
}

void spool_put(struct spool *spool, struct batch *batch)
{
	pthread_mutex_lock(&spool->mutex);
	batch->next = NULL;
	*spool->end = batch;
	spool->end = &batch->next;
	spool->bytes += batch->bytes;
	pthread_mutex_unlock(&spool->mutex);
	pthread_cond_broadcast(&spool->changed);
}

size_t spool_bytes(struct spool *spool)
{
	pthread_mutex_lock(&spool->mutex);
	size_t bytes = spool->bytes;

	pthread_mutex_unlock(&spool->mutex);
	return bytes;
}

bool spool_refused(struct spool *spool)
{
	pthread_mutex_lock(&spool->mutex);
	bool refused = spool->refused;

	pthread_mutex_unlock(&spool->mutex);
	return refused;
}

static bool join_within(pthread_t thread, uint64_t patience)
{
	uint64_t deadline = monotonic_ns() + patience;
	struct timespec at = {(time_t)(deadline / NS_PER_S), (long)(deadline % NS_PER_S)};

	return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &at) == 0;
}

bool spool_finish(struct spool *spool, uint64_t patience, const _Atomic uint64_t *progress)
{
	pthread_mutex_lock(&spool->mutex);
	spool->closed = true;
	pthread_mutex_unlock(&spool->mutex);
	pthread_cond_broadcast(&spool->changed);
	if (!patience)
		pthread_join(spool->thread, NULL);
	for (uint64_t seen = *progress; patience && !join_within(spool->thread, patience);) {
		if (*progress == seen)
			return false;
		seen = *progress;
	}
	free(spool);
	return true;
}
