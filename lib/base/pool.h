/* A thread pool. Only the thread that owns the pool may add jobs and wait for them. */
#pragma once

#include <sys/queue.h>

#include "base/base.h"

/* Embed this as the first member of the struct that holds the job's data. */
struct job {
	void (*run)(struct job *job);
	enum {
		JOB_DONE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
	TAILQ_ENTRY(job) in_queue;
};

struct pool;

/* How many CPUs this process may use, besides one. */
size_t pool_spare_cpus(void);
/* Starts that many threads, up to a limit. NULL if it starts none. */
struct pool *pool_new(size_t threads);
/* Every job must have been waited for. */
void pool_free(struct pool *pool);
size_t pool_threads(const struct pool *pool);

void pool_add(struct pool *pool, struct job *job);
/* While it waits, the caller also runs queued jobs, starting with `job`. */
void pool_wait(struct pool *pool, struct job *job);
