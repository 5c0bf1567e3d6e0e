/* Threads that do jobs for the one thread that owns the pool. */
#pragma once

#include <sys/queue.h>

#include "base/base.h"

/* It is the first member of its owner's struct. */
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

/* With a thread for each other core that this process may use. NULL if there is none. */
struct pool *pool_new(void);
/* Every job must have been waited for. */
void pool_free(struct pool *pool);
size_t pool_threads(const struct pool *pool);

/* An urgent job goes before those that are waiting. */
void pool_add(struct pool *pool, struct job *job, bool is_urgent);
/* Meanwhile the caller does jobs too, that one first. */
void pool_wait(struct pool *pool, struct job *job);
