/* Traces a selection and shows it as it happens. */
#pragma once

#include "plan/selection.h"

struct live_options {
	const char *output; /* NULL or "-" for stdout */
	bool json;
	bool dry_run;
};

/* Prints its own diagnostics, and returns the exit status. */
int live_trace(struct selection *what, const struct live_options *options);
