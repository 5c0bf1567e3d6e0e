/* The trace clock: CLOCK_MONOTONIC in the initial time namespace. */
#pragma once

#include "base/base.h"

struct event_clock {
	int64_t offset; /* this process's CLOCK_MONOTONIC minus the trace clock */
};

struct event_clock event_clock_find(void);
uint64_t event_clock_now(struct event_clock clock);
/* Converts a timestamp to nanoseconds since the Unix epoch, to compare with file times. */
uint64_t event_clock_date(struct event_clock clock, uint64_t ts);
