/* Counts and times of system calls, by thread and name. */
#pragma once

#include "base/map.h"
#include "base/table.h"
#include "event/syscall.h"

/* One that is all zeros is empty. */
struct syscall_summary {
	struct map threads; /* by tid */
	struct {
		VEC(void *);
	} all;		   /* with those whose ids have been reused */
	bool sums_threads; /* one table for all, in place of one for each */
	bool with_errors;
	bool is_incomplete;
	const uint64_t *interval; /* optional: when it began, for JSON */
};

/* Takes the event that ends a call. */
void syscall_summary_add(struct syscall_summary *summary, const struct event *event);
void syscall_summary_print(const struct syscall_summary *summary, struct writer *out, bool json);
/* Leaves it empty, with its settings. */
void syscall_summary_release(struct syscall_summary *summary);
