/* The trace view as JSON Lines. libkft uses its parts, so that the two give the same events. */
#pragma once

#include "base/object.h"
#include "output/output.h"

/* What the view shows of an event. With this, the event's `task` is no longer read. */
struct shown_event {
	const struct event *event;
	const struct event_header *at;
	/* Each may be NULL. The second is for its user frames, and the third is trace-cmd's. */
	const struct stack *kernel_stack, *unwound_stack, *user_stack;
	bool has_task, has_pid;
	int tid, ns_tid, pid, depth;
};

/* An `event` hook for any output. It prints a line, unless the event has no object of its own. */
void trace_json_event(void *self, const struct event *event);

/* Call it while the event is being delivered. False if the event has no object of its own. */
bool trace_json_shows(const struct output *view, const struct event *event,
		      struct shown_event *shown);
/* The whole object, with no newline. */
void trace_json_print(const struct output *view, const struct shown_event *shown);
/* NULL if the event is named after its format. trace_json_print_name() then prints that name. */
const char *trace_json_fixed_name(const struct event *event);
void trace_json_print_name(struct buf *out, const struct event *event);
/* Adds the members of "fields". The object's `out` must be the view's. */
void trace_json_describe(const struct output *view, const struct shown_event *shown,
			 struct object *object);
/* The member "kstack", after a comma, from frame number `first` on. */
void trace_json_kernel_stack(const struct output *view, const struct stack *stack, size_t first);
