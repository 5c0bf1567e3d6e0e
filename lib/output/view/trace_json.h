/* The trace view as JSON Lines. */
#pragma once

#include "output/output.h"

/* An `event` hook for any output. It prints a line, unless the event has no object of its own. */
void trace_json_event(void *self, const struct event *event);
