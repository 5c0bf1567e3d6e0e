/*
 * The record of the probes that kft added, with their specs. perf uses the same groups, so nothing
 * in the kernel tells them apart. An entry holds for one boot, and only while the kernel's
 * definition is the one that kft left.
 */
#pragma once

#include "probe/registry.h"

/* Gives each probe that has an entry its owner and spec. Having no record is no failure. */
int record_apply(struct registry *registry, struct error *err);
/*
 * Replaces the record, in one step, with the probes that have a spec. Call it under tracefs_lock(),
 * and while a journal exists, which makes the directory.
 */
int record_save(const struct registry *registry, struct error *err);
/* Rewrites a record that exists from what the kernel has now. A stale entry is harmless. */
void record_prune(const struct tracefs *fs);
