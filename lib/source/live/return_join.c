#include "source/live/return_join.h"

#include "source/live/return_sampler.h"

struct run_of_samples {
	uint64_t count;
	uint64_t value; /* the last one's */
	int tid;
	int depth; /* of the entry that came after them */
};

struct overtaken {
	VEC(struct run_of_samples); /* by rising depth */
};

static struct run_of_samples *latest_on(struct return_join *join, int cpu)
{
	struct run_of_samples *latest = map_get(&join->latest, (uint64_t)cpu);

	if (!latest)
		map_put(&join->latest, (uint64_t)cpu, latest = mem_zalloc(sizeof(*latest)));
	return latest;
}

void return_join_read(struct return_join *join, struct merge *merge, uint64_t ts)
{
	for (struct record record; merge_next(merge, ts, &record);) {
		struct run_of_samples *latest = latest_on(join, record.cpu_buffer->cpu);
		struct return_sample sample;

		if (!record.data) {
			join->lost_at = record.ts;
			latest->count += 2;
			continue;
		}
		memcpy(&sample, record.data, sizeof(sample));
		latest->count = (sample.tid == latest->tid ? latest->count : 0) + 1;
		latest->value = sample.value;
		latest->tid = sample.tid;
	}
}

static void add_samples(struct run_of_samples *to, const struct run_of_samples *more)
{
	if (!to->count)
		to->value = more->value;
	to->count += more->count;
}

/* Removes the samples that were taken while a call at `depth`, or one below it, was innermost. */
static struct run_of_samples take_overtaken(struct return_join *join, uint64_t key, int depth)
{
	struct overtaken *list = map_get(&join->overtaken, key);
	struct run_of_samples taken = {0};

	while (list && list->len && vec_last(list)->depth > depth)
		add_samples(&taken, &list->at[--list->len]);
	if (list && !list->len) {
		map_remove(&join->overtaken, key);
		vec_free(list);
		free(list);
	}
	return taken;
}

static void keep_overtaken(struct return_join *join, uint64_t key, struct run_of_samples samples)
{
	struct overtaken *list = map_get(&join->overtaken, key);

	if (!list)
		map_put(&join->overtaken, key, list = mem_zalloc(sizeof(*list)));
	if (list->len && vec_last(list)->depth == samples.depth)
		add_samples(vec_last(list), &samples);
	else
		vec_push(list, samples);
}

bool return_join_find(struct return_join *join, struct merge *merge, const struct event *event,
		      uint64_t *value)
{
	/* The breakpoint's own handler runs as an NMI, and breakpoints are off in those. */
	if (event->at.flags & FLAG_NMI)
		return false;
	return_join_read(join, merge, event->at.ts);
	int tid = event->task->tid, depth = event->call->depth;
	/* Each CPU has its own idle task. */
	uint64_t key = tid ? (uint32_t)tid : (uint64_t)(event->at.cpu + 1) << 32;
	struct run_of_samples *latest = latest_on(join, event->at.cpu);
	struct run_of_samples own = *latest, earlier = take_overtaken(join, key, depth);

	latest->count = 0;
	if (join->checks_tids && own.tid != tid)
		own.count = 0;
	own.depth = depth;
	if (event->kind == EVENT_ENTER) {
		if (own.count && depth)
			keep_overtaken(join, key, own);
		return false;
	}
	add_samples(&own, &earlier);
	/* The kernel lowers the depth before it writes the exit, and an interrupt may come then. */
	if (!own.count)
		own = take_overtaken(join, key, depth - 1);
	*value = own.value;
	return own.count == 1;
}

void return_join_release(struct return_join *join)
{
	map_each(slot, &join->overtaken)
		vec_free((struct overtaken *)slot->value);
	map_release_values(&join->overtaken);
	map_release_values(&join->latest);
}
