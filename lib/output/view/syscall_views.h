/* The views of kft trace, which show system calls and nothing else. */
#pragma once

#include "base/table.h"
#include "output/view/view.h"
#include "syscall/request.h"

struct syscall_view_options {
	const struct syscall_request *request;
	bool json;
	bool absolute_times;
	bool with_calls, with_summary, with_errors;
	bool sums_threads; /* one summary for all, in place of one for each */
	uint64_t most;	   /* calls to show, or 0 */
};

/* A sink for any events. The options and the model must outlive it. */
struct sink *syscall_view_new(struct view view, const struct syscall_view_options *options,
			      struct model *model);
/* How many calls have passed its filters. */
uint64_t syscall_view_count(const struct sink *view);
/* Whether it has shown as many as were asked for. */
bool syscall_view_is_full(const struct sink *view);
