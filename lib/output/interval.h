/* --interval: prints an output and resets it whenever the trace's clock passes a multiple. */
#pragma once

#include "base/option.h"

struct output;

struct interval {
	uint64_t length; /* or 0 */
	uint64_t start;
	bool scrolls; /* the output prints lines between its tables, which a redraw would erase */
	bool has_begun, has_printed;
};

option_setter set_interval;
/* Puts itself before the output's own `event` hook. */
void interval_start(struct output *output);
/* No event up to `time` is still to come. */
void interval_advance(struct output *output, uint64_t time);
/* Whether a loss may reach the current interval, although its mark may be in a later one. */
bool interval_has_loss(const struct output *output);
/* Prints the last interval, unless it has nothing. */
void interval_finish(struct output *output);

/* When the current interval began, or NULL without --interval. */
static inline const uint64_t *interval_of(const struct interval *interval)
{
	return interval->length ? &interval->start : NULL;
}
