#include "output/record/newest.h"

void newest_add(struct newest *newest, const struct buf *event)
{
	struct buf *part = &newest->parts[newest->current];
	const struct packed_event *packed = (const void *)event->data;
	size_t size = newest->limit / NEWEST_PARTS;

	if (part->len && part->len + event->len >= size) {
		newest->current = (newest->current + 1) % NEWEST_PARTS;
		part = &newest->parts[newest->current];
		part->len = 0;
	}
	if (!part->data)
		*part = (struct buf){mem_resize(NULL, size, 1), 0, size};
	buf_add(part, event->data, event->len);
	while (newest->taken.len <= packed->cpu)
		vec_push(&newest->taken, 0);
	newest->taken.at[packed->cpu] += packed_count(packed);
}

void newest_write(struct newest *newest, struct backlog *backlog, struct recorder *recorder)
{
	for (size_t i = 0; i < NEWEST_PARTS; i++) {
		backlog_add(backlog, &newest->parts[i]);
		buf_release(&newest->parts[i]);
	}
	backlog_write(backlog, recorder, UINT64_MAX, &newest->taken);
}

void newest_release(struct newest *newest)
{
	for (size_t i = 0; i < NEWEST_PARTS; i++)
		buf_release(&newest->parts[i]);
	vec_free(&newest->taken);
}
