/* Refuses a return probe that could crash the program that it is in. */
#pragma once

#include "probe/calls.h"

/* `programs` has those that are known to run with the probe, as paths or names on PATH. */
int probe_check_return(const struct probe *probe, const struct strings *programs,
		       struct error *err);
/*
 * If only some of the probe's functions would be refused, drops those, adds them to the set
 * `functions` and to `names`, and returns true.
 */
bool probe_drop_unsafe_returns(struct probe *probe, const struct strings *programs,
			       struct dict *functions, struct strings *names);
