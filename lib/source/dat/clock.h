/* Timestamp corrections that a trace.dat's options ask for. {0} means no correction. */
#pragma once

#include "base/vec.h"

struct dat_cursor;

/* One sample of the offset between a guest's clock and its host's. */
struct clock_sample {
	int64_t time, offset;
	uint64_t scale, scale_shift;
};

struct clock_samples {
	VEC(struct clock_sample);
};

struct dat_clock {
	struct {
		VEC(struct clock_samples);
	} cpus;
	bool interpolates;
	uint32_t tick_scale, tick_shift; /* ticks to nanoseconds; unused if the scale is 0 */
	uint64_t offset;
};

/* True if the option is large enough for the samples that it lists. */
bool dat_clock_is_shift(struct dat_cursor option);
void dat_clock_read_shift(struct dat_clock *clock, struct dat_cursor *option);
void dat_clock_read_ticks(struct dat_clock *clock, struct dat_cursor *option);
void dat_clock_release(struct dat_clock *clock);

bool dat_clock_corrects(const struct dat_clock *clock);
uint64_t dat_clock_correct(const struct dat_clock *clock, int cpu, uint64_t ts);

/* `text` is a clock name, or the contents of trace_clock with the selected name in brackets. */
bool clock_counts_ticks(const char *text);
