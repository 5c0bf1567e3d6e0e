/*
 * Holds back a call's entry until the call is known to show: until it has lasted as long as the
 * threshold, the command has finished its exec, or a probe has brought its stack. It also drops
 * the records of tasks and mappings that were not asked for, and counts what is left.
 */
#include "stage/rules.h"
#include "stage/target.h"

struct defer {
	struct stage stage;
	uint64_t threshold;
	struct rules stacked;
};

struct entry {
	const struct call *call;
	bool is_held;
};

static bool start(void *self)
{
	struct defer *defer = self;
	const struct stored_filter *filter = &defer->stage.pipeline->source->metadata->filter;

	defer->threshold = filter->threshold;
	if (rules_fit(filter))
		rules_add_all(&defer->stacked, &filter->stacked, 1);
	return true;
}

static inline void pass(struct defer *defer, const struct event *event)
{
	defer->stage.pipeline->traced += event->kind != EVENT_LOST;
	stage_pass(defer, event);
}

/* A call that shows brings its callers with it. This passes on the first `count` open calls. */
static void show_held(struct defer *defer, const struct event *now, size_t count)
{
	struct entry *first =
		(struct entry *)sink_call(defer, now->task) + 1 - sink_depth(defer, now->task);

	for (struct entry *entry = first; entry < first + count; entry++) {
		if (!entry->is_held)
			continue;
		struct event enter = {.kind = EVENT_ENTER,
				      .at = entry->call->start,
				      .task = now->task,
				      .comm = now->comm,
				      .call = entry->call,
				      .stack = entry->call->stack};

		entry->is_held = false;
		enter.at.record = now->at.record;
		pass(defer, &enter);
	}
}

static bool is_early(const struct defer *defer, const struct task *task)
{
	return task->role & ROLE_BEFORE_EXEC && target_is_early(defer->stage.pipeline, task);
}

static void enter(struct defer *defer, const struct event *event)
{
	struct entry *entry = sink_call(defer, event->task);
	size_t depth = sink_depth(defer, event->task);
	const struct call *call = event->call;
	bool awaits_stack =
		defer->stacked.all.len && !call->stack &&
		rules_match_address(&defer->stacked, stage_names(defer), call->func) == 1;

	*entry = (struct entry){call,
				defer->threshold || awaits_stack || is_early(defer, event->task)};
	if (entry->is_held)
		return;
	if (depth > 1 && entry[-1].is_held)
		show_held(defer, event, depth - 1);
	pass(defer, event);
}

static void leave(struct defer *defer, const struct event *event)
{
	const struct entry *entry = sink_call(defer, event->task);
	const struct call *call = event->call;
	uint64_t took = event->exit_lost ? event->at.ts - call->start.ts : event->duration;

	if (entry->is_held && (took < defer->threshold || is_early(defer, event->task)))
		return;
	if (entry->is_held)
		show_held(defer, event, sink_depth(defer, event->task));
	defer->stage.pipeline->lost_values += event->retval_missing + call->args_missing;
	pass(defer, event);
}

static void take_stack(struct defer *defer, const struct event *event)
{
	size_t depth = sink_depth(defer, event->task);
	struct event probe = *event;

	probe.kind = EVENT_PLAIN;
	probe.call = NULL;
	for (size_t i = 0; i < depth; i++) {
		const struct entry *entry = (struct entry *)sink_call(defer, event->task) - i;

		if (entry->call != event->call)
			continue;
		/* An interrupt came between the entry and the probe, so the entry has shown. */
		if (!entry->is_held)
			pass(defer, &probe);
		else if (!defer->threshold && !is_early(defer, event->task))
			show_held(defer, event, depth);
	}
}

static bool is_task_event_shown(const struct pipeline *pipeline, const struct event *event)
{
	/* A filtered copy has some only as history. */
	return (!event->excluded || pipeline->keeps_history) &&
	       (str_eq(event->task_event, "mmap") ? pipeline->display.show_mappings
						  : pipeline->display.show_tasks);
}

static void on_event(void *self, const struct event *event)
{
	if (event->kind == EVENT_ENTER)
		enter(self, event);
	else if (event->kind == EVENT_LEAVE)
		leave(self, event);
	else if (event->kind == EVENT_STACKED)
		take_stack(self, event);
	else if (!event->task_event || is_task_event_shown(((struct stage *)self)->pipeline, event))
		pass(self, event);
}

static void release(void *self)
{
	rules_release(&((struct defer *)self)->stacked);
}

const struct stage_type defer_stage = {
	.size = sizeof(struct defer),
	.call_size = sizeof(struct entry),
	.forks = true,
	.start = start,
	.event = on_event,
	.release = release,
};
