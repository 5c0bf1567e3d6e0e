/* Counts and times of system calls, by thread and name. */
#pragma once

#include "event/syscall.h"
#include "output/view/syscall_views.h"

/* One that is all zeros is empty. */
struct syscall_summary {
	struct map threads; /* by tid */
	bool is_incomplete;
};

/* Takes the event that ends a call. */
void syscall_summary_add(struct syscall_summary *summary, const struct event *event,
			 bool sums_threads);
void syscall_summary_print(const struct syscall_summary *summary, struct writer *out,
			   const struct syscall_view_options *options);
void syscall_summary_release(struct syscall_summary *summary);
