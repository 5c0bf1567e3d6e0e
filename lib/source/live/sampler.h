/*
 * The perf events of a run: one set follows every task's mappings, and another copies the
 * registers and stack at each hit of an event. They go with kft, so they need no undo.
 */
#pragma once

#include "kernel/kernel.h"
#include "source/live/clock.h"
#include "source/live/perf_records.h"
#include "source/live/perf_ring.h"
#include "source/live/spool.h"

/* Of a stack, from the top. Frames beyond it are cut. */
#define SAMPLED_STACK_SIZE 16384

struct perf_rings {
	VEC(struct perf_ring);
};

struct sampler {
	struct event_clock clock;
	bool for_stacks;
	struct task_points points;
	struct perf_rings task_rings;
	struct perf_rings stack_rings;
	struct ints point_fds;
	struct ints stack_fds;
	struct samples early; /* for the next batch */
	uint64_t order;
};

/* With `for_stacks`, it also tells when an exec is over. */
int sampler_follow_tasks(struct sampler *sampler, const struct kernel *kernel, bool for_stacks,
			 struct error *err);
/* For a CPU that has come online, at some time after `since`. It takes no stacks. */
int sampler_add_cpu(struct sampler *sampler, int cpu, uint64_t since, struct error *err);
/* Describes a running task, and with `mappings` its process's too. True if it found those. */
bool sampler_add_task(struct sampler *sampler, struct sample like, bool mappings);

int sampler_open_rings(struct sampler *sampler, const struct ints *cpus, size_t size,
		       struct error *err);
/* Samples the event for these threads and their heirs, or for every task if there are none. */
int sampler_add_event(struct sampler *sampler, int type, const char *filter,
		      const struct ints *tids, struct error *err);
void sampler_switch(const struct sampler *sampler, bool on);

void sampler_drain(struct sampler *sampler, struct batch *batch, bool with_stacks);
void sampler_release(struct sampler *sampler);
