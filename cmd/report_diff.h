/* kft report diff */
#pragma once

#include "cmd/views.h"

/* Prints its own diagnostics, and returns the exit status. `output` is that of -o, or NULL. */
int report_diff(const char *before, const char *after, const struct query *query,
		const struct view_choice *view, const char *output);
