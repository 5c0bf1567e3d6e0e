/* Shows system calls as they are made, or from a recording. Each returns the exit status. */
#pragma once

#include "plan/selection.h"
#include "view/syscall_views.h"

/* An `output` of NULL means stderr, and "-" stdout. */
int trace_live(struct selection *what, const struct syscall_view_options *view, const char *output);
int trace_recorded(const char *input, const struct selection *what,
		   const struct syscall_view_options *view, const char *output);
