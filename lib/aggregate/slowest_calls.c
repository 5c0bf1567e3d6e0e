#include "aggregate/slowest_calls.h"

static int slowest_first(const void *left, const void *right)
{
	const struct single_call *a = left, *b = right;

	if (a->duration != b->duration)
		return a->duration < b->duration ? 1 : -1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

void slowest_calls_sort(struct slowest_calls *calls)
{
	vec_sort(calls, slowest_first);
	if (calls->len < calls->limit)
		return;
	calls->len = calls->limit;
	calls->least = vec_last(calls)->duration;
}

void slowest_calls_add(struct slowest_calls *calls, const struct single_call *call)
{
	vec_push(calls, *call);
	if (calls->len / 2 >= calls->limit)
		slowest_calls_sort(calls);
}

void slowest_calls_release(struct slowest_calls *calls)
{
	vec_free(calls);
	calls->offered = calls->cut = calls->least = 0;
}
