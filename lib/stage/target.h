/* Whose events are wanted. */
#pragma once

#include "model/tasks.h"

/* kft's own never are. With `only_traced`, nor are those of tasks outside the target. */
bool target_wants(const struct tasks *tasks, bool only_traced, const struct event *event);
/* Whether it is the command before its exec, whose calls show if still under way after that. */
bool target_is_early(const struct tasks *tasks, bool only_traced, const struct task *task);
/* The task that a switch goes to, or that a wake-up is of. 0 for any other event. */
int target_other_task(const struct event *event);
