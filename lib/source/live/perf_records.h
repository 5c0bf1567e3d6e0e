/* Makes samples of the records in a perf ring. */
#pragma once

#include <linux/perf_event.h>

#include "format/format.h"
#include "source/live/sample.h"

/* The tracepoints that are sampled beside the records of tasks. */
struct task_points {
	const struct format *exec;
	const struct format *newtask;
};

uint64_t perf_record_time(const struct perf_event_header *record);

/* These return NULL for a record of no interest. The caller fills in `cpu` and `order`. */
struct sample *perf_read_task(const struct perf_event_header *record,
			      const struct task_points *points);
/*
 * Stacks that follow each other mostly end alike, so it may borrow its outer part from `*lender`,
 * which starts as NULL. If not, it becomes the lender. `size` gets the bytes that it takes.
 */
struct sample *perf_read_stack(const struct perf_event_header *record, struct sample **lender,
			       size_t *size);

struct sample *sample_of_mapping(struct sample sample, const struct mapping *mapping);
struct sample *sample_copy(const struct sample *sample);
