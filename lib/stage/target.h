/* Which tasks' events belong to the trace. */
#pragma once

#include "stage/stage.h"

/* kft's own events never do. If there is a target, nor do those of tasks outside it. */
bool target_wants(const struct pipeline *pipeline, const struct event *event);
/* Whether every event of the task does. */
bool target_wants_all(const struct pipeline *pipeline, const struct task *task);
/* Whether it is the command before its exec, whose calls show if still under way after that. */
bool target_is_early(const struct pipeline *pipeline, const struct task *task);
/* The task that an event such as a switch, a wake-up or a signal is about, or 0. */
int target_other_task(const struct event *event);
