/* Whose events are wanted. */
#pragma once

#include "model/tasks.h"

/* kft's own never are. With `only_traced`, nor are those of tasks outside the target. */
bool target_wants(const struct tasks *tasks, bool only_traced, const struct event *event);
