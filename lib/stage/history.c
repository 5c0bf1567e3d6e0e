/*
 * Keeps the timeline, from the scheduler's events, interrupts and timed samples. It comes first,
 * since most of those are written by tasks outside the target. For --off-cpu it adds an event
 * whenever a task gets a CPU again.
 */
#include "stage/scheduler.h"
#include "stage/stage.h"
#include "stage/timeline.h"

struct history {
	struct stage stage;
	struct timeline timeline;
	struct scheduler_formats formats;
};

static enum part_kind state_of(const struct life *life)
{
	return life->len ? vec_last(life)->kind : PART_UNKNOWN;
}

/* An event shows what state the task was in. If the timeline differs, an event is missing. */
static struct span *confirm(struct timeline *timeline, struct life *life, enum part_kind state)
{
	if (!life->len)
		timeline_add_span(timeline, life,
				  (struct span){timeline->began, .kind = (uint8_t)state});
	struct span *last = vec_last(life);

	if (last->kind != state && (state != PART_RUNNING || last->kind != PART_INTERRUPT))
		last->kind = PART_UNKNOWN;
	return last;
}

static struct life *running_life(struct timeline *timeline, const struct event *event)
{
	struct life *life = timeline_life(timeline, event->task->tid);

	life_note_name(life, event->comm, event->at.ts);
	if (confirm(timeline, life, PART_RUNNING)->kind == PART_UNKNOWN) {
		timeline_add_span(timeline, life,
				  (struct span){event->at.ts, .kind = PART_RUNNING});
		life->left_cpu = life->interrupts = 0;
	}
	return life;
}

/* The sleep that has just ended, or NULL if the task was only preempted. */
static const struct span *last_sleep(const struct life *life)
{
	size_t len = life->len;

	while (len && life->at[len - 1].kind == PART_RUNNABLE)
		len--;
	return len && life->at[len - 1].kind == PART_ASLEEP ? &life->at[len - 1] : NULL;
}

static void pass_off_cpu(struct history *history, const struct life *life, struct event_header at)
{
	struct timeline *timeline = &history->timeline;
	const struct span *sleep = last_sleep(life);
	struct part waker = {.kind = PART_WAKER};

	if (!history->stage.pipeline->wants_off_cpu || !life->left_cpu || !life->left_at ||
	    state_of(life) == PART_UNKNOWN ||
	    timeline_first_gap(timeline, (struct period){life->left_cpu, at.ts}) < at.ts)
		return;
	if (sleep && sleep->has_waker) {
		waker.tid = sleep->waker;
		waker.context = sleep->context;
		waker.stack = sleep->waker_stack ? sleep->waker_stack->stack : NULL;
		memcpy(waker.comm, tasks_get(timeline->tasks, waker.tid, 0)->comm, COMM_SIZE);
	}
	const struct task *task = tasks_get(timeline->tasks, life->tid, 0);

	/* Of other tasks, the trace has only the switches to and from the target. */
	if (task->role & ROLE_KFT || (!timeline->is_whole && !(task->role & ROLE_TRACED)))
		return;
	at.flags = 0;
	stage_pass(history, &(struct event){.at = at,
					    .task = task,
					    .comm = task->comm,
					    .stack = life->left_at->stack,
					    .duration = at.ts - MIN(at.ts, life->left_cpu),
					    .is_off_cpu = true,
					    .waker = sleep && sleep->has_waker ? &waker : NULL});
}

static void leave_cpu(struct timeline *timeline, struct life *life, const struct event *event,
		      struct span span)
{
	timeline_drop_stack(timeline, life->left_at);
	life->left_at = timeline_share_stack(timeline, event);
	life->left_cpu = event->at.ts;
	life->interrupts = 0;
	if (span.kind == PART_ASLEEP && (span.stack = life->left_at))
		span.stack->users++;
	timeline_add_span(timeline, life, span);
}

static void switch_in(struct history *history, struct life *life, const struct event *event)
{
	struct timeline *timeline = &history->timeline;

	/* A wake-up can come just before the switch that it would have ended. */
	if (state_of(life) == PART_ASLEEP && life->is_woken)
		vec_last(life)->kind = PART_RUNNABLE;
	confirm(timeline, life, PART_RUNNABLE)->cpu = (uint16_t)event->at.cpu;
	pass_off_cpu(history, life, event->at);
	timeline_add_span(timeline, life, (struct span){event->at.ts, .kind = PART_RUNNING});
	life->left_cpu = life->is_woken = false;
}

static void on_switch(struct history *history, const struct event *event,
		      const struct scheduler_format *format)
{
	struct timeline *timeline = &history->timeline;
	int next = (int)payload_number(&event->payload, format->other);
	struct span span = {event->at.ts, .cpu = (uint16_t)event->at.cpu, .kind = PART_RUNNABLE};

	if (switches_to_sleep(format, &event->payload))
		span = (struct span){event->at.ts, .kind = PART_ASLEEP};
	timeline_add_turn(timeline, event->at.cpu, event->at.ts, event->task->tid, next);
	if (event->task->tid) {
		struct life *life = running_life(timeline, event);

		leave_cpu(timeline, life, event, span);
		/* It is off the CPU for good. */
		if (switches_to_death(format, &event->payload))
			life->left_cpu = 0;
	}
	if (next)
		switch_in(history, timeline_life(timeline, next), event);
}

static void set_waker(struct timeline *timeline, struct span *sleep, const struct event *event)
{
	int context = context_level(event->at.flags);

	if (!context && event->task->role & (ROLE_KFT | ROLE_BEFORE_EXEC))
		return;
	sleep->has_waker = true;
	sleep->context = (unsigned int)context & 3;
	sleep->waker = context ? 0 : event->task->tid;
	sleep->waker_stack = timeline_share_stack(timeline, event);
}

static void on_waking(struct timeline *timeline, const struct event *event,
		      const struct scheduler_format *format)
{
	if (event->task->tid)
		running_life(timeline, event);
	struct life *life =
		timeline_life(timeline, (int)payload_number(&event->payload, format->other));

	if (life->len && state_of(life) != PART_ASLEEP) {
		life->is_woken = true;
		return;
	}
	set_waker(timeline, confirm(timeline, life, PART_ASLEEP), event);
	timeline_add_span(
		timeline, life,
		(struct span){event->at.ts, .kind = PART_RUNNABLE,
			      .cpu = (uint16_t)payload_number(&event->payload, format->cpu)});
}

static void on_migration(struct timeline *timeline, const struct event *event,
			 const struct scheduler_format *format)
{
	struct life *life =
		timeline_life(timeline, (int)payload_number(&event->payload, format->other));

	if (state_of(life) != PART_RUNNABLE)
		return;
	vec_last(life)->cpu = (uint16_t)payload_number(
		&event->payload, format_field(event->payload.format, "orig_cpu"));
	timeline_add_span(
		timeline, life,
		(struct span){event->at.ts, .kind = PART_RUNNABLE,
			      .cpu = (uint16_t)payload_number(&event->payload, format->cpu)});
}

static void on_fork(struct timeline *timeline, const struct event *event,
		    const struct scheduler_format *format)
{
	struct life *life = timeline_birth(
		timeline, (int)payload_number(&event->payload, format->other), event->at.ts);
	struct span unborn = {.kind = PART_UNBORN};

	if (event->task->tid)
		life_note_name(timeline_life(timeline, event->task->tid), event->comm,
			       event->at.ts);
	set_waker(timeline, &unborn, event);
	timeline_add_span(timeline, life, unborn);
	timeline_add_span(
		timeline, life,
		(struct span){event->at.ts, .kind = PART_RUNNABLE, .cpu = (uint16_t)event->at.cpu});
}

static void on_interrupt(struct timeline *timeline, const struct event *event, bool begins)
{
	struct life *life = running_life(timeline, event);

	if (begins ? !life->interrupts++ : life->interrupts && !--life->interrupts)
		timeline_add_span(timeline, life,
				  (struct span){event->at.ts,
						.kind = begins ? PART_INTERRUPT : PART_RUNNING});
}

static void on_sample(struct timeline *timeline, const struct event *event)
{
	struct life *life = running_life(timeline, event);

	timeline_add_span(timeline, life,
			  (struct span){event->at.ts, timeline_share_stack(timeline, event),
					.kind = (uint8_t)state_of(life), .is_sample = true});
}

/* /proc is read just after the events have begun, and those know better. */
static void on_blocked(struct timeline *timeline, const struct event *event)
{
	struct life *life = timeline_life(timeline, event->task->tid);
	uint64_t age = payload_number(&event->payload, format_field(event->payload.format, "age"));

	if (life->len)
		return;
	leave_cpu(timeline, life, event,
		  (struct span){MIN(event->at.ts - MIN(age, event->at.ts), timeline->began),
				.kind = PART_ASLEEP});
}

static void take(struct history *history, const struct event *event)
{
	struct timeline *timeline = &history->timeline;
	const struct scheduler_format *format =
		scheduler_format(&history->formats, event->payload.format);

	if (format->meaning == MEANS_SWITCH)
		on_switch(history, event, format);
	else if (format->meaning == MEANS_WAKING)
		on_waking(timeline, event, format);
	else if (format->meaning == MEANS_MIGRATION)
		on_migration(timeline, event, format);
	else if (format->meaning == MEANS_FORK)
		on_fork(timeline, event, format);
	else if (!event->task->tid)
		return;
	else if (format->meaning == MEANS_INTERRUPT || format->meaning == MEANS_INTERRUPT_END)
		on_interrupt(timeline, event, format->meaning == MEANS_INTERRUPT);
	else if (format->meaning == MEANS_SAMPLE)
		on_sample(timeline, event);
	else if (format->meaning == MEANS_BLOCKED)
		on_blocked(timeline, event);
}

static void on_event(void *self, const struct event *event)
{
	struct history *history = self;
	struct timeline *timeline = &history->timeline;
	struct period gap;

	if (!timeline->began && !event->task_event)
		timeline->began = event->at.ts;
	timeline->now = MAX(timeline->now, event->at.ts);
	timeline_trim(timeline);
	/* A loss is marked where events resume, but it is known from where they stop. */
	if (merge_take_gap(history->stage.pipeline->source->merge, &gap.from, &gap.to))
		timeline_add_gap(timeline, gap);
	if (event->kind == EVENT_PLAIN && event->payload.format)
		take(history, event);
	stage_pass(history, event);
}

static int compare_lives(const void *left, const void *right)
{
	return (*(struct life *const *)left)->tid - (*(struct life *const *)right)->tid;
}

static void advance(void *self, uint64_t time)
{
	struct history *history = self;
	struct {
		VEC(struct life *);
	} lives = {0};

	if (time != UINT64_MAX)
		return;
	map_each(slot, &history->timeline.lives)
		vec_push(&lives, slot->value);
	vec_sort(&lives, compare_lives);
	vec_each(life, &lives)
		pass_off_cpu(history, *life, (struct event_header){.ts = history->timeline.now});
	vec_free(&lives);
}

static bool start(void *self)
{
	struct history *history = self;
	struct pipeline *pipeline = history->stage.pipeline;
	const struct stored_filter *filter = &pipeline->source->metadata->filter;

	if (filter->waits == WAITS_NONE || pipeline->source->metadata->explained.on ||
	    !(pipeline->wants_off_cpu || pipeline->explains || pipeline->calltree.slow))
		return false;
	history->timeline = (struct timeline){.tasks = &pipeline->model->tasks,
					      .names = stage_names(self),
					      .is_whole = filter->waits == WAITS_OF_ALL,
					      .limit = pipeline->held_limit ?: TIMELINE_LIMIT};
	pipeline->timeline = &history->timeline;
	pipeline->numbers_records = true;
	return true;
}

static void release(void *self)
{
	struct history *history = self;

	timeline_release(&history->timeline);
	scheduler_formats_release(&history->formats);
}

const struct stage_type history_stage = {
	.size = sizeof(struct history),
	.start = start,
	.event = on_event,
	.advance = advance,
	.release = release,
};
