/*
 * The breakpoint of kernel/return_hook.h, on each CPU. Only graphed tasks reach it, so it needs no
 * filter. It goes when kft exits, so it needs no undo.
 */
#pragma once

#include "source/live/sampler.h"

/* A sample, as a record in a CPU buffer that holds values. */
struct return_sample {
	uint32_t unused;
	int32_t tid; /* in kft's own PID namespace */
	uint64_t value;
};

struct return_sampler {
	const struct machine *machine;
	struct perf_rings rings;
	size_t first_cpu_buffer; /* 0 until the first drain */
};

/* `size` is that of each CPU's ring. Sampling starts at once. */
int return_sampler_open(struct return_sampler *sampler, const struct kernel *kernel,
			uint64_t address, size_t size, struct error *err);
/* Adds the samples to the batch as pages. `cpu_buffers` counts the run's CPU buffers. */
void return_sampler_drain(struct return_sampler *sampler, struct batch *batch, size_t *cpu_buffers);
void return_sampler_release(struct return_sampler *sampler);
