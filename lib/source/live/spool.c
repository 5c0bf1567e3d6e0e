#include "source/live/spool.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

struct spool {
	struct consumer consumer;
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

void sample_free(struct sample *sample)
{
	while (sample && (sample->type != SAMPLE_STACK || !sample->stack.borrowers--)) {
		struct sample *lender = sample->type == SAMPLE_STACK ? sample->stack.lender : NULL;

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

static void *consume(void *context)
{
	struct spool *spool = context;

	pthread_mutex_lock(&spool->mutex);
	spool->thread_id = gettid();
	pthread_cond_broadcast(&spool->changed);
	pthread_mutex_unlock(&spool->mutex);
	if (spool->consumer.prepare)
		spool->consumer.prepare(spool->consumer.context);
	pthread_mutex_lock(&spool->mutex);
	while (spool->first || !spool->closed) {
		struct batch *batch = spool->first;

		if (!batch) {
			pthread_cond_wait(&spool->changed, &spool->mutex);
			continue;
		}
		if (!(spool->first = batch->next))
			spool->end = &spool->first;
		bool refused = spool->refused;
		size_t bytes = batch->bytes;

		pthread_mutex_unlock(&spool->mutex);
		refused = refused || spool->consumer.take(spool->consumer.context, batch) < 0;
		batch_free(batch);
		pthread_mutex_lock(&spool->mutex);
		spool->refused = refused;
		spool->bytes -= bytes;
	}
	pthread_mutex_unlock(&spool->mutex);
	return NULL;
}

struct spool *spool_start(struct consumer consumer, struct error *err)
{
	struct spool *spool = mem_zalloc(sizeof(*spool));

	*spool = (struct spool){.consumer = consumer,
				.mutex = PTHREAD_MUTEX_INITIALIZER,
				.changed = PTHREAD_COND_INITIALIZER,
				.end = &spool->first};
	errno = pthread_create(&spool->thread, NULL, consume, spool);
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

bool spool_finish(struct spool *spool, uint64_t patience)
{
	pthread_mutex_lock(&spool->mutex);
	spool->closed = true;
	pthread_mutex_unlock(&spool->mutex);
	pthread_cond_broadcast(&spool->changed);
	if (!patience)
		pthread_join(spool->thread, NULL);
	for (uint64_t seen = *spool->consumer.progress;
	     patience && !join_within(spool->thread, patience);) {
		if (*spool->consumer.progress == seen)
			return false;
		seen = *spool->consumer.progress;
	}
	free(spool);
	return true;
}
