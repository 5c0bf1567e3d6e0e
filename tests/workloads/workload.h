/*
 * Workloads are programs whose calls are known without tracing them. Most make "marks": calls of
 * getsid(), which nothing else in a guest uses, and whose argument tells one call from another.
 */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static inline void mark(int value)
{
	(void)getsid(value);
}

/* argv[at] as a count. */
static inline int count_at(int argc, char **argv, int at)
{
	char *end = NULL;
	long value = at < argc ? strtol(argv[at], &end, 10) : -1;

	if (value < 0 || end == argv[at] || *end)
		errx(2, "argument %d must be a count", at);
	return (int)value;
}

static inline struct timespec milliseconds(int ms)
{
	return (struct timespec){ms / 1000, ms % 1000 * 1000000L};
}
