/* The table of `profile --calls-of`. */
#pragma once

#include "aggregate/slowest_calls.h"
#include "output/output.h"

/* For the EVENT_LEAVE of a call that is whole or cut. */
void single_calls_take(struct slowest_calls *calls, const struct event *leave,
		       const struct label *caller, uint64_t self);
void single_calls_print(struct slowest_calls *calls, const struct output *view);
