#include "aggregate/buckets.h"

#define LONGEST_EDGE (4096 * NS_PER_S)

/* After 512 of a unit comes 1 of the next, so that every edge is a batch number. */
static uint64_t doubled(uint64_t edge)
{
	bool is_last = edge == 512 || edge == 512 * NS_PER_US || edge == 512 * NS_PER_MS;

	return is_last ? edge / 512 * 1000 : edge * 2;
}

static void add_doubling(struct buckets *buckets, uint64_t end)
{
	for (uint64_t edge = buckets->from_ns ? 1 : NS_PER_US; edge < end && edge <= LONGEST_EDGE;
	     edge = doubled(edge))
		if (edge > buckets->min)
			vec_push(buckets, edge);
}

static void add_even(struct buckets *buckets, uint64_t end)
{
	uint64_t edge = buckets->min;

	for (size_t count = 0; count < MAX_BUCKETS && end - edge > buckets->range; count++)
		vec_push(buckets, edge += buckets->range);
}

int buckets_make(struct buckets *buckets, struct error *err)
{
	uint64_t end = buckets->max ?: INT64_MAX;

	if (end <= buckets->min || end > INT64_MAX) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "--min-latency and --max-latency leave no room for a bucket");
		return error_hint(err, "give a maximum above the minimum, or leave one out");
	}
	if (buckets->range && buckets->max &&
	    (end - buckets->min - 1) / buckets->range >= MAX_BUCKETS) {
		error_fill(err, EINVAL, STATUS_USAGE, "that makes more than %d buckets",
			   MAX_BUCKETS);
		return error_hint(err, "give a wider --bucket-range, or a lower --max-latency");
	}
	vec_push(buckets, 0);
	if (buckets->min)
		vec_push(buckets, buckets->min);
	(buckets->range ? add_even : add_doubling)(buckets, end);
	if (buckets->max)
		vec_push(buckets, buckets->max);
	return 0;
}

size_t buckets_find(const struct buckets *buckets, uint64_t ns)
{
	size_t low = 0, high = buckets->len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (buckets->at[middle] <= ns)
			low = middle;
		else
			high = middle;
	}
	return low;
}

void buckets_release(struct buckets *buckets)
{
	vec_free(buckets);
}
