/* A consumer of events, with private data for each task and for each call that it has seen begin.
 */
#pragma once

#include "event/event.h"

/* It is the first member of the consumer's own struct, which `event` gets as `self`. */
struct sink {
	void (*event)(void *self, const struct event *event);
	size_t task_size, call_size; /* of its private data, which must own no memory */
	size_t slot;		     /* its index in each task's `slots` */
	uint64_t taken;		     /* events so far, less losses and records of tasks */
};

/* What one sink keeps for one task. The model frees it with the task. */
struct slot {
	void *task;
	char *calls;
	size_t depth, cap;
};

static inline void sink_take(struct sink *sink, const struct event *event)
{
	if (event->kind == EVENT_ENTER) {
		struct slot *slot = &event->task->slots[sink->slot];

		if (++slot->depth > slot->cap && sink->call_size)
			slot->calls = mem_resize(slot->calls, slot->cap += slot->cap + 8,
						 sink->call_size);
	}
	sink->taken += event->task && !event->task_event;
	sink->event(sink, event);
	if (event->kind == EVENT_LEAVE)
		event->task->slots[sink->slot].depth--;
}

/* The sink's data for the task. It starts as zeros, and again when a new task takes the id. */
static inline void *sink_task(const void *self, const struct task *task)
{
	const struct sink *sink = self;
	struct slot *slot = &task->slots[sink->slot];

	return slot->task ?: (slot->task = mem_zalloc(sink->task_size));
}

/* How many of the task's calls are open at this sink, counting one that is entering or leaving. */
static inline size_t sink_depth(const void *self, const struct task *task)
{
	return task->slots[((const struct sink *)self)->slot].depth;
}

/* The sink's data for the innermost of those; its caller's comes before it. Set it on entry. */
static inline void *sink_call(const void *self, const struct task *task)
{
	const struct sink *sink = self;
	const struct slot *slot = &task->slots[sink->slot];

	return slot->calls + (slot->depth - 1) * sink->call_size;
}
