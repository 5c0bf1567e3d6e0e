/* Refuses a return probe that could crash the program that it is in. */
#pragma once

#include "probe/probe.h"

/* `programs` has those that are known to run with the probe, as paths or names on PATH. */
int probe_check_return(const struct probe *probe, const struct strings *programs,
		       struct error *err);
