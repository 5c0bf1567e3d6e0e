/*
 * Adds the tasks that join the traced cgroup to ftrace's pid filters. Each write to one waits for
 * an RCU grace period, so this has a thread of its own.
 */
#pragma once

#include "plan/plan.h"

struct joins;

/* Call it once the filters are in place. `skipped` has the processes that are kft's own. */
struct joins *joins_start(const struct tracefs *fs, const struct plan *plan,
			  const struct cgroup_tree *cgroup, const struct ints *skipped,
			  struct error *err);
/* Ends the thread and frees it. Fails if a task could not be added. It accepts NULL. */
int joins_stop(struct joins *joins, struct error *err);
