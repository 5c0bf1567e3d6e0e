/*
 * The memory that a run will take. The kernel tries for any size, and kills processes to get it, so
 * kft adds the cost up first and fits it to the free memory.
 */
#pragma once

#include "kernel/memory.h"
#include "plan/plan.h"

/* The kernel's limit for maxactive: the calls that one return probe can follow at once. */
#define MAX_RETURN_SLOTS 4096
#define PERF_TASK_RING_SIZE ((size_t)512 << 10)
#define PERF_MIN_STACK_RING ((size_t)256 << 10)

/* What one return probe with this many slots allocates. */
uint64_t return_slots_cost(const struct kernel *kernel, uint64_t slots);

/* Chooses the sizes of the buffers, or fails if the run cannot fit. Call it last. */
int resolve_budget(struct resolved_spec *resolved, const struct kernel *kernel,
		   const struct spec *spec, struct free_memory free, struct error *err);
/* Fails if the probes and instances that the plan makes cannot fit. */
int budget_check_probes(const struct plan *plan, const struct kernel *kernel,
			struct free_memory free, struct error *err);

/* Of perf's buffer for timed samples, on each CPU. */
uint64_t timer_ring_size(const struct resolved_spec *resolved);
