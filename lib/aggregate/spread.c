#include "aggregate/spread.h"

uint64_t spread_average(const struct spread *spread)
{
	return (spread->sum + spread->count / 2) / spread->count;
}

static uint64_t middle_of(size_t octave, size_t step)
{
	uint64_t width = octave ? UINT64_C(1) << (octave - 1) : 1;

	return (octave ? SPREAD_STEPS + step : step) * width + width / 2;
}

uint64_t spread_percentile(const struct spread *spread, unsigned int percent)
{
	uint64_t rank = (spread->count * percent + 99) / 100, seen = 0;

	if (rank <= 1)
		return spread->min;
	for (size_t octave = 0; rank < spread->count && octave < SPREAD_OCTAVES; octave++) {
		for (size_t step = 0; spread->octaves[octave] && step < SPREAD_STEPS; step++) {
			seen += spread->octaves[octave][step];
			if (seen >= rank)
				return MAX(spread->min, MIN(middle_of(octave, step), spread->max));
		}
	}
	return spread->max;
}

void spread_release(struct spread *spread)
{
	for (size_t octave = 0; octave < SPREAD_OCTAVES; octave++)
		mem_release(&spread->octaves[octave]);
}
