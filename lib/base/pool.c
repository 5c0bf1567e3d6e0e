#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* The single producer thread cannot keep more workers busy. */
#define MAX_THREADS 7

struct pool {
	pthread_mutex_t mutex;
	pthread_cond_t added, finished;
	TAILQ_HEAD(, job) queue;
	bool is_closed;
	size_t count;
	pthread_t threads[MAX_THREADS];
};

/* Call with the mutex held. */
static void run(struct pool *pool, struct job *job)
{
	TAILQ_REMOVE(&pool->queue, job, in_queue);
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool->mutex);
	job->run(job);
	pthread_mutex_lock(&pool->mutex);
	job->state = JOB_DONE;
	pthread_cond_signal(&pool->finished);
}

static void *work(void *context)
{
	struct pool *pool = context;

	pthread_mutex_lock(&pool->mutex);
	while (!pool->is_closed) {
		if (TAILQ_EMPTY(&pool->queue))
			pthread_cond_wait(&pool->added, &pool->mutex);
		else
			run(pool, TAILQ_FIRST(&pool->queue));
	}
	pthread_mutex_unlock(&pool->mutex);
	return NULL;
}

size_t pool_spare_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) - 1
							      : SIZE_MAX;
}

struct pool *pool_new(size_t threads)
{
	struct pool *pool = mem_zalloc(sizeof(*pool));
	sigset_t all, before;

	*pool = (struct pool){.mutex = PTHREAD_MUTEX_INITIALIZER,
			      .added = PTHREAD_COND_INITIALIZER,
			      .finished = PTHREAD_COND_INITIALIZER};
	TAILQ_INIT(&pool->queue);
	/* Block all signals in the workers, so that the owning thread receives them. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (pool->count < MIN(threads, MAX_THREADS) &&
	       pthread_create(&pool->threads[pool->count], NULL, work, pool) == 0)
		pool->count++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!pool->count)
		mem_release(&pool);
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->mutex);
	pool->is_closed = true;
	pthread_mutex_unlock(&pool->mutex);
	pthread_cond_broadcast(&pool->added);
	for (size_t i = 0; i < pool->count; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool);
}

size_t pool_threads(const struct pool *pool)
{
	return pool->count;
}

void pool_add(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->mutex);
	job->state = JOB_QUEUED;
	TAILQ_INSERT_TAIL(&pool->queue, job, in_queue);
	pthread_mutex_unlock(&pool->mutex);
	pthread_cond_signal(&pool->added);
}

void pool_wait(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->mutex);
	while (job->state != JOB_DONE) {
		struct job *next = job->state == JOB_QUEUED ? job : TAILQ_FIRST(&pool->queue);

		if (next)
			run(pool, next);
		else
			pthread_cond_wait(&pool->finished, &pool->mutex);
	}
	pthread_mutex_unlock(&pool->mutex);
}
