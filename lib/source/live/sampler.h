/*
 * A run's perf events. One set tracks every task's mappings. Another copies the user registers and
 * stack at each hit of an event. They are closed when kft exits, so they need no journal entry.
 */
#pragma once

#include "kernel/kernel.h"
#include "source/live/clock.h"
#include "source/live/perf_records.h"
#include "source/live/perf_ring.h"
#include "source/live/spool.h"

/* How many bytes of a user stack are copied. Frames beyond this are lost. */
#define SAMPLED_STACK_SIZE 16384

struct perf_rings {
	VEC(struct perf_ring);
};

struct timer_request {
	int hz;
	bool user_stacks;
	const struct ints *cpus;
	size_t ring_size;
};

struct sampler {
	struct event_clock clock;
	bool for_stacks;
	const char *cgroup_dir; /* or NULL */
	struct task_points points;
	uint32_t ip_offset; /* of __probe_ip, in the probes that serve the function tracer */
	struct perf_rings task_rings;
	struct perf_rings stack_rings;
	struct perf_rings timer_rings;
	struct ints point_fds;
	struct ints stack_fds;
	struct samples early; /* synthesized samples, queued for the next batch */
	uint64_t order;
};

/* With `for_stacks`, also reports the end of each exec. */
int sampler_follow_tasks(struct sampler *sampler, const struct kernel *kernel, bool for_stacks,
			 struct error *err);
/* Tracks tasks on a CPU that came online after `since`. Stacks are not sampled on it. */
int sampler_add_cpu(struct sampler *sampler, int cpu, uint64_t since, struct error *err);
/* Synthesizes samples for a running task and, with `mappings`, its maps. True if it found maps. */
bool sampler_add_task(struct sampler *sampler, struct sample like, bool mappings);

/* Makes "every task" mean those of the cgroup. False if perf's controller is not enabled there. */
bool sampler_limit_to_cgroup(struct sampler *sampler, const char *dir, int any_cpu);
int sampler_open_rings(struct sampler *sampler, const struct ints *cpus, size_t size,
		       struct error *err);
/* Samples the event in `tids` and their descendants, or in every task if `tids` is empty. */
int sampler_add_event(struct sampler *sampler, int type, const char *filter,
		      const struct ints *tids, struct error *err);
/* Samples likewise, `hz` times in each second that a task runs on one of the CPUs. */
int sampler_add_timer(struct sampler *sampler, const struct timer_request *timer,
		      const struct ints *tids, struct error *err);
void sampler_switch(const struct sampler *sampler, bool on);

void sampler_drain(struct sampler *sampler, struct batch *batch, bool with_stacks);
void sampler_release(struct sampler *sampler);
