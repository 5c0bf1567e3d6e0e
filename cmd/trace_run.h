/* Shows system calls as they are made, or from a recording. Each returns the exit status. */
#pragma once

#include "output/view/syscall_views.h"
#include "spec/spec.h"

/* An `output` of NULL means stderr, and "-" stdout. */
int trace_live(struct spec *spec, const struct syscall_view_options *view, const char *output);
int trace_recorded(const char *input, const struct spec *spec,
		   const struct syscall_view_options *view, const char *output);
