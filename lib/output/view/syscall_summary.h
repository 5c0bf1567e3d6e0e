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
};

/* Takes the event that ends a call. */
void syscall_summary_add(struct syscall_summary *summary, const struct event *event);
void syscall_summary_print(const struct syscall_summary *summary, struct writer *out, bool json);
void syscall_summary_release(struct syscall_summary *summary);
