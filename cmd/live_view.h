/* Traces a spec and shows it as it happens. */
#pragma once

#include "cmd/views.h"

struct live_options {
	const char *output; /* NULL or "-" for stdout */
	bool dry_run;
	struct view_choice view; /* finished, unless it is the default */
	struct query query;	 /* --comm and --time, which kft applies itself */
};

#define LIVE_OPTIONS_INIT ((struct live_options){.view = VIEW_CHOICE_INIT, .query = QUERY_INIT})

void live_options_release(struct live_options *options);

/* As `uname -snrm` prints it; to free. */
char *describe_kernel(void);

/* Prints its own diagnostics, and returns the exit status. */
int live_trace(struct spec *spec, struct live_options *options);
