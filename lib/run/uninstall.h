/* Deletes probes, by name and never by emptying a file. */
#pragma once

#include "probe/registry.h"

/*
 * Deletes all of them or, if one is in use, none. The error then names who holds it. Call it under
 * tracefs_lock(), with a registry that was loaded under it.
 */
int uninstall_probes(const struct registry *registry, const struct tracefs *fs,
		     const struct probe_set *doomed, struct error *err);
/* Makes the same checks, and then adds the changes to `out` as a script. */
int uninstall_script(struct buf *out, const struct registry *registry, const struct tracefs *fs,
		     const struct probe_set *doomed, struct error *err);
