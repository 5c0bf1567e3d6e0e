/* How some durations are spread, in memory that does not grow with their number. */
#pragma once

#include "aggregate/open_calls.h"

/* Each power of two is cut into this many steps, so a percentile is off by at most 1/64. */
#define HISTOGRAM_STEP_BITS 5
#define HISTOGRAM_STEPS (1U << HISTOGRAM_STEP_BITS)
#define HISTOGRAM_OCTAVES (64 - HISTOGRAM_STEP_BITS)

/* One that is zeros is empty. */
struct log_histogram {
	uint64_t count, sum, min, max;
	uint64_t *octaves[HISTOGRAM_OCTAVES]; /* each is NULL, or has a count for each step */
};

/* A step is 2 to this power wide. The first two octaves hold 0 to 63, exactly. */
static inline int log_histogram_shift(uint64_t ns)
{
	return 63 - HISTOGRAM_STEP_BITS - __builtin_clzll(ns | HISTOGRAM_STEPS);
}

static inline uint64_t *log_histogram_step(struct log_histogram *durations, uint64_t ns)
{
	int shift = log_histogram_shift(ns);
	uint64_t **octave = &durations->octaves[shift + (ns >= HISTOGRAM_STEPS)];

	if (!*octave)
		*octave = mem_zalloc(HISTOGRAM_STEPS * sizeof(**octave));
	return &(*octave)[(ns >> shift) % HISTOGRAM_STEPS];
}

static inline void log_histogram_add(struct log_histogram *durations, uint64_t ns)
{
	ns = MIN(ns, INT64_MAX);
	++*log_histogram_step(durations, ns);
	durations->min = durations->count++ ? MIN(durations->min, ns) : ns;
	durations->max = MAX(durations->max, ns);
	durations->sum = sum_of(durations->sum, ns);
}

/* Its durations must all be in one step. */
void log_histogram_add_tally(struct log_histogram *durations, const struct event_tally *tally);
void log_histogram_merge(struct log_histogram *durations, const struct log_histogram *other);
/* Where the next step starts, after the one that starts at `ns`. */
uint64_t log_histogram_next_step(uint64_t ns);

/* Rounded. This and the next need a count above 0. */
uint64_t log_histogram_average(const struct log_histogram *durations);
/* The least duration that `percent` of them do not exceed. The first and the last are exact. */
uint64_t log_histogram_percentile(const struct log_histogram *durations, unsigned int percent);
void log_histogram_release(struct log_histogram *durations);
