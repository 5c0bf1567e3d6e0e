/*
 * Drops what the selectors have excluded, and keeps calls nested. A task is in sight while its
 * events are of the selected tasks, CPUs and times. A call that has an end out of sight is cut: it
 * begins where its task comes into sight, or ends where its task was last in sight.
 */
#include "stage/stage.h"

struct sighting {
	struct event_header at;
	char comm[COMM_SIZE];
	bool holds_calls;
};

struct entry {
	const struct call *call;
	enum {
		DROPPED,
		HELD, /* selected by name, and its task has been out of sight since it began */
		SHOWN,
		SHOWN_CUT
	} state;
	unsigned int excluded;
};

static bool start(void *self)
{
	return ((struct stage *)self)->pipeline->has_selectors;
}

static void pass(struct stage *stage, const struct event *event)
{
	stage->pipeline->selected++;
	stage_pass(stage, event);
}

static void pass_call(struct stage *stage, const struct entry *entry, struct event event)
{
	struct call cut;

	if (entry->state == SHOWN_CUT) {
		cut = *entry->call;
		cut.entry_lost = true;
		cut.in_goroutine = false;
		cut.start = event.at;
		event.call = &cut;
	}
	event.excluded = 0;
	pass(stage, &event);
}

/* The task is in sight at `at`. This shows the held ones among its first `count` open calls. */
static void sight(struct stage *stage, const struct event *now, struct event_header at,
		  size_t count)
{
	struct sighting *last = sink_task(stage, now->task);
	struct entry *first =
		(struct entry *)sink_call(stage, now->task) + 1 - sink_depth(stage, now->task);

	at.record = now->at.record;
	last->at = at;
	memcpy(last->comm, now->comm, COMM_SIZE);
	for (struct entry *entry = first; last->holds_calls && entry < first + count; entry++) {
		if (entry->state != HELD)
			continue;
		entry->state = SHOWN_CUT;
		pass_call(stage, entry,
			  (struct event){.kind = EVENT_ENTER,
					 .at = at,
					 .task = now->task,
					 .comm = now->comm});
	}
	last->holds_calls = false;
}

static bool is_in_sight(const struct event *event)
{
	return !(event->excluded & ~(unsigned int)EXCLUDED_BY_NAME);
}

static void hold(struct stage *stage, struct entry *entry, const struct event *event)
{
	entry->state = event->excluded & EXCLUDED_BY_NAME ? DROPPED : HELD;
	((struct sighting *)sink_task(stage, event->task))->holds_calls |= entry->state == HELD;
}

static void enter(struct stage *stage, const struct event *event)
{
	struct entry *entry = sink_call(stage, event->task);

	*entry = (struct entry){event->call, SHOWN, event->excluded};
	if (is_in_sight(event))
		sight(stage, event, event->at, sink_depth(stage, event->task) - 1);
	if (event->excluded)
		hold(stage, entry, event);
	else
		pass(stage, event);
}

static void leave(struct stage *stage, const struct event *event)
{
	const struct spec *spec = stage->pipeline->spec;
	struct entry *entry = sink_call(stage, event->task);
	struct sighting *last = sink_task(stage, event->task);
	struct event_header during = event->call->start;

	/* Where the entry was lost, only the exit says which function it is. */
	if (event->call->entry_lost && entry->state < SHOWN)
		hold(stage, entry, event);
	/* A call may last through the whole range of time, asleep. */
	bool spans = entry->state == HELD && during.ts < spec->from && event->at.ts > spec->to &&
		     !(event->excluded & EXCLUDED_BY_TASK) && !(entry->excluded & EXCLUDED_BY_CPU);

	during.ts = spec->from;
	if (is_in_sight(event) || spans)
		sight(stage, event, spans ? during : event->at, sink_depth(stage, event->task));
	last->at.record = event->at.record;
	if (entry->state >= SHOWN)
		pass_call(stage, entry,
			  is_in_sight(event) ? *event
					     : (struct event){.kind = EVENT_LEAVE,
							      .at = last->at,
							      .task = event->task,
							      .comm = last->comm,
							      .call = event->call,
							      .exit_lost = true});
}

static bool is_history(const struct pipeline *pipeline, const struct event *event)
{
	return pipeline->keeps_history && event->at.ts <= pipeline->spec->to &&
	       !(event->excluded & EXCLUDED_BY_TASK);
}

static void on_event(void *self, const struct event *event)
{
	struct stage *stage = self;

	if (event->kind == EVENT_ENTER)
		enter(stage, event);
	else if (event->kind == EVENT_LEAVE)
		leave(stage, event);
	/* Records of tasks were asked for by a flag of their own, so -e and -T have no say. */
	else if (event->kind == EVENT_LOST ||
		 (stage->pipeline->wants_hits && !event->task_event &&
		  event->excluded == EXCLUDED_BY_NAME) ||
		 (event->task_event && (is_in_sight(event) || is_history(stage->pipeline, event))))
		stage_pass(stage, event);
	else if (!event->excluded)
		pass(stage, event);
}

const struct stage_type cut_stage = {
	.task_size = sizeof(struct sighting),
	.call_size = sizeof(struct entry),
	.start = start,
	.event = on_event,
};
