/* Parses perf ring buffer records into struct sample. */
#pragma once

#include <linux/perf_event.h>

#include "format/format.h"
#include "source/live/sample.h"

/* The tracepoints that are sampled along with perf's task records. */
struct task_points {
	const struct format *exec;
	const struct format *newtask;
};

uint64_t perf_record_time(const struct perf_event_header *record);

/* These return NULL for an irrelevant record. The caller fills in `cpu` and `order`. */
struct sample *perf_read_task(const struct perf_event_header *record,
			      const struct task_points *points);
/*
 * Consecutive stacks usually have the same outer part, so the sample may share that memory with
 * `*lender` (initially NULL). Otherwise it becomes the new lender. `size` gets its memory use.
 * `ip_offset` is where a kprobe's record has its address.
 */
struct sample *perf_read_stack(const struct perf_event_header *record, uint32_t ip_offset,
			       struct sample **lender, size_t *size);
/* The same for a timer's ring. */
struct sample *perf_read_timed(const struct perf_event_header *record, struct sample **lender,
			       size_t *size);

struct sample *sample_of_mapping(struct sample sample, const struct mapping *mapping);
struct sample *sample_copy(const struct sample *sample);
