#include "source/live/clock.h"

#include <stdlib.h>
#include <time.h>

#include "base/file.h"

struct event_clock event_clock_find(void)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/self/timens_offsets");
	char *end;

	if (!text || !str_starts(text, "monotonic"))
		return (struct event_clock){0};
	int64_t seconds = strtoll(text + strlen("monotonic"), &end, 10);

	return (struct event_clock){seconds * (int64_t)NS_PER_S + strtoll(end, NULL, 10)};
}

uint64_t event_clock_now(struct event_clock clock)
{
	return monotonic_ns() - (uint64_t)clock.offset;
}

uint64_t event_clock_date(struct event_clock clock, uint64_t ts)
{
	uint64_t age = event_clock_now(clock) - ts;
	struct timespec date;

	clock_gettime(CLOCK_REALTIME, &date);
	return (uint64_t)date.tv_sec * NS_PER_S + (uint64_t)date.tv_nsec - age;
}
