/* --slower-than and --errors, for the commands that trace and the one that reads. */
#pragma once

#include "cmd/cli/options.h"
#include "stage/why.h"

int set_slower_than(const struct option_spec *option, const char *text, struct error *err);

/* clang-format off */
#define WHY_OPTIONS(spec) \
	OPT_HEADING("Slow and failing calls"), \
	{ .name = "slower-than", .value = "TIME", .set = set_slower_than, .target = (spec), \
	  .help = "whole trees of the root calls that took longer" }, \
	OPT_FLAG(0, "errors", &(spec)->errors, "the chains of calls that returned an error")
/* clang-format on */

/* Says why nothing showed, or what is missing from what did. Call it if any events came. */
void why_explain(const struct why *why);
