/* CPU buffers whose pages kft fills itself, with what a BPF program has sent. {0} has none. */
#pragma once

#include "source/live/spool.h"

struct made_buffer {
	size_t number; /* 0 until the CPU buffer is added */
	struct page_writer writer;
};

struct made_buffers {
	VEC(struct made_buffer); /* by an index of the caller's choice */
	const struct machine *machine;
	struct batch *batch;
	size_t *cpu_buffers;
};

/* Records go to `batch` from now on. `*cpu_buffers` is the number of CPU buffers across all
 * batches. */
void made_buffers_begin(struct made_buffers *buffers, const struct machine *machine,
			struct batch *batch, size_t *cpu_buffers);
/* The first use of an index adds a CPU buffer of that `kind`. */
void made_buffer_put(struct made_buffers *buffers, size_t index, struct cpu_buffer kind,
		     uint64_t ts, const void *record, size_t size);
void made_buffer_lose(struct made_buffers *buffers, size_t index, struct cpu_buffer kind,
		      uint64_t ts, uint64_t lost);
