#include "output/record/backlog.h"

struct packed_list {
	VEC(const struct packed_event *);
};

void backlog_add(struct backlog *backlog, const struct buf *events)
{
	if (!events->len)
		return;
	uint64_t first = ((const struct packed_event *)events->data)->ts;

	backlog->oldest = backlog->events.len ? MIN(backlog->oldest, first) : first;
	buf_add(&backlog->events, events->data, events->len);
}

static int compare_numbers(const void *left, const void *right)
{
	const struct packed_event *a = *(const struct packed_event *const *)left;
	const struct packed_event *b = *(const struct packed_event *const *)right;

	return (a->number > b->number) - (a->number < b->number);
}

static void sort_unique(struct packed_list *list)
{
	size_t kept = 0;

	vec_sort(list, compare_numbers);
	vec_each(packed, list) {
		if (kept && list->at[kept - 1]->number == (*packed)->number)
			continue;
		list->at[kept++] = *packed;
	}
	list->len = kept;
}

/* A mark with the time of the first survivor could be read after it, and would then cut its call.
 */
static void mark_overwritten(struct recorder *recorder, const struct packed_list *survivors,
			     struct cpu_counts *taken)
{
	vec_each(packed, survivors)
		if ((*packed)->cpu < taken->len)
			taken->at[(*packed)->cpu] -=
				MIN(taken->at[(*packed)->cpu], packed_count(*packed));
	for (size_t cpu = 0; survivors->len && cpu < taken->len; cpu++)
		if (taken->at[cpu])
			recorder_write_packed(
				recorder, &(struct packed_event){
						  survivors->at[0]->ts - 1, .lost = taken->at[cpu],
						  .cpu = (uint16_t)cpu, .is_loss = true});
	taken->len = 0;
}

void backlog_write(struct backlog *backlog, struct recorder *recorder, uint64_t until,
		   struct cpu_counts *taken)
{
	struct packed_list due = {0};
	struct backlog later = {0};

	packed_each(packed, &backlog->events)
	{
		if (packed->ts <= until)
			vec_push(&due, packed);
		else
			backlog_add(&later, &(struct buf){(char *)packed, packed->size, 0});
	}
	sort_unique(&due);
	mark_overwritten(recorder, &due, taken);
	vec_each(packed, &due)
		recorder_write_packed(recorder, *packed);
	vec_free(&due);
	buf_release(&backlog->events);
	*backlog = later;
}
