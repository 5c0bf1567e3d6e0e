/* The corrections that a trace.dat asks its reader to make to every time. Zeros ask for none. */
#pragma once

#include "base/vec.h"

struct dat_cursor;

/* How a guest's clock stood to its host's at one time. */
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
	uint32_t tick_scale, tick_shift; /* from ticks to nanoseconds, unless the scale is 0 */
	uint64_t offset;
};

void dat_clock_read_shift(struct dat_clock *clock, struct dat_cursor *option);
void dat_clock_read_ticks(struct dat_clock *clock, struct dat_cursor *option);
void dat_clock_release(struct dat_clock *clock);

bool dat_clock_corrects(const struct dat_clock *clock);
uint64_t dat_clock_correct(const struct dat_clock *clock, int cpu, uint64_t ts);

/* Of a clock's name, or of the text of trace_clock, which has it in brackets. */
bool clock_counts_ticks(const char *text);
