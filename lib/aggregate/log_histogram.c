#include "aggregate/log_histogram.h"

void log_histogram_add_tally(struct log_histogram *durations, const struct event_tally *tally)
{
	*log_histogram_step(durations, tally->min) += tally->count;
	durations->min = durations->count ? MIN(durations->min, tally->min) : tally->min;
	durations->max = MAX(durations->max, tally->max);
	durations->count += tally->count;
	durations->sum = sum_of(durations->sum, tally->sum);
}

void log_histogram_merge(struct log_histogram *durations, const struct log_histogram *other)
{
	if (!other->count)
		return;
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		uint64_t **counts = &durations->octaves[octave];

		if (other->octaves[octave] && !*counts)
			*counts = mem_zalloc(HISTOGRAM_STEPS * sizeof(**counts));
		for (size_t step = 0; other->octaves[octave] && step < HISTOGRAM_STEPS; step++)
			(*counts)[step] += other->octaves[octave][step];
	}
	durations->min = durations->count ? MIN(durations->min, other->min) : other->min;
	durations->max = MAX(durations->max, other->max);
	durations->count += other->count;
	durations->sum = sum_of(durations->sum, other->sum);
}

uint64_t log_histogram_next_step(uint64_t ns)
{
	return ns + (UINT64_C(1) << log_histogram_shift(ns));
}

uint64_t log_histogram_average(const struct log_histogram *durations)
{
	return (durations->sum + durations->count / 2) / durations->count;
}

static uint64_t middle_of(size_t octave, size_t step)
{
	uint64_t width = octave ? UINT64_C(1) << (octave - 1) : 1;

	return (octave ? HISTOGRAM_STEPS + step : step) * width + width / 2;
}

uint64_t log_histogram_percentile(const struct log_histogram *durations, unsigned int percent)
{
	uint64_t rank = (durations->count * percent + 99) / 100, seen = 0;

	if (rank <= 1)
		return durations->min;
	for (size_t octave = 0; rank < durations->count && octave < HISTOGRAM_OCTAVES; octave++) {
		for (size_t step = 0; durations->octaves[octave] && step < HISTOGRAM_STEPS;
		     step++) {
			seen += durations->octaves[octave][step];
			if (seen >= rank)
				return MAX(durations->min,
					   MIN(middle_of(octave, step), durations->max));
		}
	}
	return durations->max;
}

void log_histogram_release(struct log_histogram *durations)
{
	for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
		mem_release(&durations->octaves[octave]);
}
