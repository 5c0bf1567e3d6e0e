/* Completes a probe's argument: a variable, a member, a cast's type or a :TYPE. */
#pragma once

#include "cmd/cli/complete.h"
#include "probe/probe.h"

/* The argument is at the end of what is typed. The spec of `place` has no arguments. */
void complete_argument_at(struct completions *all, const struct probe_request *place,
			  bool has_result);
