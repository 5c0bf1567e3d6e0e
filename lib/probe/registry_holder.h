/* Who keeps a probe from being deleted. Each of these fills in an error that names them. */
#pragma once

#include "probe/registry.h"

/* Fails with EBUSY if tracefs shows a user of any of them, other than one that goes with them. */
int holders_check(const struct registry *registry, const struct tracefs *fs,
		  const struct probe_set *doomed, struct error *err);
/* For a probe that passed that check and is busy all the same. Gives -1. */
int holders_guess(const struct placed_probe *probe, struct error *err);
