#include "source/dat/reader.h"

#define SHIFT_INTERPOLATES 1
#define SHIFT_HEAD_SIZE 16
#define SAMPLE_SIZE 24

static int compare_samples(const void *left, const void *right)
{
	const struct clock_sample *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static struct clock_samples read_samples(struct dat_cursor *option)
{
	struct clock_samples samples = {0};
	uint64_t count = dat_take_number(option, 4);

	if (count > (option->end - option->at) / SAMPLE_SIZE)
		dat_cursor_fail(option);
	while (!option->failed && samples.len < count)
		vec_push(&samples,
			 (struct clock_sample){.time = (int64_t)dat_take_number(option, 8)});
	vec_each(sample, &samples)
		sample->offset = (int64_t)dat_take_number(option, 8);
	vec_each(sample, &samples)
		sample->scale = dat_take_number(option, 8);
	return samples;
}

bool dat_clock_is_shift(struct dat_cursor option)
{
	if (option.end < SHIFT_HEAD_SIZE)
		return false;
	option.at = SHIFT_HEAD_SIZE - 4;
	for (uint64_t cpus = dat_take_number(&option, 4); cpus; cpus--) {
		if (option.end - option.at < 4)
			return false;
		uint64_t size = dat_take_number(&option, 4) * SAMPLE_SIZE;

		if (size > option.end - option.at)
			return false;
		option.at += size;
	}
	return true;
}

void dat_clock_read_shift(struct dat_clock *clock, struct dat_cursor *option)
{
	dat_clock_release(clock);
	dat_take_number(option, 8); /* the host's trace ID */
	clock->interpolates = dat_take_number(option, 4) & SHIFT_INTERPOLATES;
	uint64_t cpus = dat_take_number(option, 4);

	if (cpus > MAX_CPUS)
		dat_cursor_fail(option);
	while (!option->failed && clock->cpus.len < cpus)
		vec_push(&clock->cpus, read_samples(option));
	/* Newer trace-cmd versions append these shifts, which the man page does not document. */
	bool has_shifts = option->at < option->end;

	vec_each(samples, &clock->cpus) {
		vec_each(sample, samples)
			sample->scale_shift = has_shifts ? dat_take_number(option, 8) % 64 : 0;
		vec_sort(samples, compare_samples);
	}
	if (option->failed)
		dat_clock_release(clock);
}

void dat_clock_read_ticks(struct dat_clock *clock, struct dat_cursor *option)
{
	uint64_t scale = dat_take_number(option, 4), shift = dat_take_number(option, 4);

	if (shift > 32)
		dat_cursor_fail(option);
	if (option->failed)
		return;
	clock->tick_scale = (uint32_t)scale;
	clock->tick_shift = (uint32_t)shift;
}

void dat_clock_release(struct dat_clock *clock)
{
	vec_each(samples, &clock->cpus)
		vec_free(samples);
	vec_free(&clock->cpus);
}

bool dat_clock_corrects(const struct dat_clock *clock)
{
	return clock->cpus.len || clock->tick_scale || clock->offset;
}

/* Uses unsigned arithmetic, so that a bad sample cannot cause signed overflow. */
static uint64_t to_host_time(const struct clock_samples *samples, bool interpolates, uint64_t ts)
{
	if (samples->len < 2)
		return ts + (samples->len ? (uint64_t)samples->at->offset : 0);
	size_t low = 0;

	for (size_t high = samples->len - 1; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		*(samples->at[middle].time <= (int64_t)ts ? &low : &high) = middle;
	}
	const struct clock_sample *from = &samples->at[low], *to = from + 1;
	int64_t span = (int64_t)((uint64_t)to->time - (uint64_t)from->time);
	uint64_t drift =
		(ts - (uint64_t)from->time) * ((uint64_t)to->offset - (uint64_t)from->offset);

	ts = (ts * from->scale >> from->scale_shift) + (uint64_t)from->offset;
	if (interpolates && span > 0)
		ts += (uint64_t)((int64_t)(drift + (uint64_t)span / 2) / span);
	return ts;
}

uint64_t dat_clock_correct(const struct dat_clock *clock, int cpu, uint64_t ts)
{
	if ((size_t)cpu < clock->cpus.len)
		ts = to_host_time(&clock->cpus.at[cpu], clock->interpolates, ts);
	/* Multiply each 32-bit half separately, because the product needs 96 bits. */
	if (clock->tick_scale)
		ts = ((ts >> 32) * clock->tick_scale << (32 - clock->tick_shift)) +
		     ((ts & UINT32_MAX) * clock->tick_scale >> clock->tick_shift);
	return ts + clock->offset;
}

bool clock_counts_ticks(const char *text)
{
	static const char *const in_nanoseconds[] = {
		"", "local", "global", "perf", "mono", "mono_raw", "boot", "tai", "tsc2nsec",
	};
	const char *name = strchr(text, '[') ? strchr(text, '[') + 1 : text;
	size_t len = strcspn(name, "] \n");

	for (size_t i = 0; i < ARRAY_SIZE(in_nanoseconds); i++)
		if (strlen(in_nanoseconds[i]) == len && str_starts(name, in_nanoseconds[i]))
			return false;
	return true;
}
