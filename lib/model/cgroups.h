/* Follows each task's cgroup, and its id in its own PID namespace. */
#pragma once

#include "model/tasks.h"

/* For a task that `parent` has just made with these flags. */
void cgroups_inherit(struct tasks *tasks, struct task *child, const struct task *parent,
		     uint64_t clone_flags);
/* NULL for a format that says nothing about cgroups. */
task_rule *cgroup_rule_for(const struct format *format);
