/* The clock of the events: the first time namespace's CLOCK_MONOTONIC. */
#pragma once

#include "base/base.h"

struct event_clock {
	int64_t offset; /* how far this process's own runs ahead of it */
};

struct event_clock event_clock_find(void);
uint64_t event_clock_now(struct event_clock clock);
/* That moment in nanoseconds since 1970, as files' times are. */
uint64_t event_clock_date(struct event_clock clock, uint64_t ts);
