/* How some durations are spread, in memory that does not grow with their number. */
#pragma once

#include "aggregate/open_calls.h"

/* Each power of two is cut into this many steps, so a percentile is off by at most 1/64. */
#define SPREAD_STEP_BITS 5
#define SPREAD_STEPS (1U << SPREAD_STEP_BITS)
#define SPREAD_OCTAVES (64 - SPREAD_STEP_BITS)

/* One that is zeros is empty. */
struct spread {
	uint64_t count, sum, min, max;
	uint64_t *octaves[SPREAD_OCTAVES]; /* each is NULL, or has a count for each step */
};

static inline void spread_add(struct spread *spread, uint64_t ns)
{
	ns = MIN(ns, INT64_MAX);
	/* The first two octaves hold 0 to 63, exactly. */
	int shift = 63 - SPREAD_STEP_BITS - __builtin_clzll(ns | SPREAD_STEPS);
	uint64_t **octave = &spread->octaves[shift + (ns >= SPREAD_STEPS)];

	if (!*octave)
		*octave = mem_zalloc(SPREAD_STEPS * sizeof(**octave));
	(*octave)[(ns >> shift) % SPREAD_STEPS]++;
	spread->min = spread->count++ ? MIN(spread->min, ns) : ns;
	spread->max = MAX(spread->max, ns);
	spread->sum = sum_of(spread->sum, ns);
}

/* Rounded. This and the next need a count above 0. */
uint64_t spread_average(const struct spread *spread);
/* The least duration that `percent` of them do not exceed. The first and the last are exact. */
uint64_t spread_percentile(const struct spread *spread, unsigned int percent);
void spread_release(struct spread *spread);
