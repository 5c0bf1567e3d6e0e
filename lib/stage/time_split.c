/*
 * Splits each call's time by the scheduler's and the interrupts' events. It comes before any other
 * filter, since other tasks write some of those, and it drops the ones that nobody asked to see.
 */
#include "event/match.h"
#include "stage/scheduler.h"
#include "stage/target.h"

struct kind {
	const struct scheduler_format *scheduler;
	bool is_hidden;
};

/* The state of the task's clock as a call began. */
struct mark {
	struct time_split spent;
	uint64_t losses;
	bool in_interrupt;
};

/* Of a task that is in a call. */
struct clock {
	struct time_split spent;
	enum {
		RUNNING,
		PREEMPTED,
		SLEEPING
	} state;
	uint64_t since;
	uint64_t woken; /* or 0 */
	uint64_t interrupted;
	size_t interrupts; /* that are under way */
};

struct timing {
	struct stage stage;
	const struct trace_metadata *metadata;
	struct model *model;
	bool splits;
	struct scheduler_formats formats;
	struct map kinds; /* by format */
	uint64_t losses;
	bool has_interrupts;
};

static bool is_hidden(const struct timing *timing, const struct format *format)
{
	const struct pipeline *pipeline = timing->stage.pipeline;
	AUTO(mem) char *name = str_format("%s:%s", format->system, format->name);

	for (size_t i = 0; pipeline->spec->input && i < pipeline->spec->events.len; i++)
		vec_each(pattern, &pipeline->spec->events.at[i].patterns)
			if (event_matches(pipeline->source->formats, *pattern, format))
				return false;
	return strings_has(&timing->metadata->filter.hidden, name);
}

static const struct kind *kind_of(struct timing *timing, const struct format *format)
{
	struct kind *kind = map_get(&timing->kinds, (uint64_t)format->id);

	if (kind)
		return kind;
	kind = mem_zalloc(sizeof(*kind));
	*kind = (struct kind){scheduler_format(&timing->formats, format),
			      is_hidden(timing, format)};
	map_put(&timing->kinds, (uint64_t)format->id, kind);
	return kind;
}

static struct clock *clock_of(const struct timing *timing, const struct task *task)
{
	return task && sink_depth(timing, task) && timing->splits ? sink_task(timing, task) : NULL;
}

static uint64_t between(uint64_t from, uint64_t to)
{
	return to > from ? to - from : 0;
}

/* Adds the time off the CPU up to `now`. Unless that is `certain`, the task may have run unseen. */
static void add_absence(struct time_split *spent, const struct clock *clock, uint64_t now,
			bool certain)
{
	uint64_t woken = clock->state == PREEMPTED ? clock->since : clock->woken;

	if (clock->state == RUNNING)
		return;
	if (woken)
		spent->asleep += between(clock->since, woken);
	*(woken && certain ? &spent->waiting : &spent->unknown) +=
		between(woken ?: clock->since, now);
}

static void end_interrupts(struct clock *clock, uint64_t now)
{
	if (clock->interrupts)
		clock->spent.interrupts += between(clock->interrupted, now);
	clock->interrupts = 0;
}

static void on_switch(struct timing *timing, const struct event *event, const struct kind *kind)
{
	struct tasks *tasks = &timing->model->tasks;
	int next_id = target_other_task(event);
	struct clock *out = clock_of(timing, event->task);
	struct clock *in = clock_of(timing, next_id ? tasks_find(tasks, next_id)
						    : tasks_get(tasks, 0, event->at.cpu));

	timing->stage.pipeline->has_switches = true;
	if (out) {
		add_absence(&out->spent, out, event->at.ts, false);
		end_interrupts(out, event->at.ts);
		out->state =
			switches_to_sleep(kind->scheduler, &event->payload) ? SLEEPING : PREEMPTED;
		out->since = event->at.ts;
		out->woken = 0;
	}
	if (in) {
		add_absence(&in->spent, in, event->at.ts, true);
		in->state = RUNNING;
	}
}

static void on_wakeup(struct timing *timing, const struct event *event, const struct kind *kind)
{
	struct tasks *tasks = &timing->model->tasks;
	struct clock *clock = clock_of(timing, tasks_find(tasks, target_other_task(event)));
	/* The timeline ends a sleep where the wake-up begins, and the split must agree with it. */
	bool replaces = kind->scheduler->meaning == MEANS_WAKEUP && !timing->metadata->filter.waits;

	/* A recording has only the wanted ones, and must give the same answer. */
	if (clock && (!clock->woken || replaces) && target_wants(timing->stage.pipeline, event))
		clock->woken = event->at.ts;
}

static void on_interrupt(struct timing *timing, const struct event *event, bool begins)
{
	struct clock *clock = clock_of(timing, event->task);

	timing->has_interrupts = true;
	if (!clock)
		return;
	if (begins && !clock->interrupts++)
		clock->interrupted = event->at.ts;
	else if (!begins && clock->interrupts > 1)
		clock->interrupts--;
	else if (!begins)
		end_interrupts(clock, event->at.ts);
}

/* Returns whether the event goes on. */
static bool on_plain(struct timing *timing, const struct event *event)
{
	if (!event->payload.format || event->task_event)
		return true;
	const struct kind *kind = kind_of(timing, event->payload.format);

	if (kind->scheduler->meaning == MEANS_SWITCH)
		on_switch(timing, event, kind);
	else if (kind->scheduler->meaning == MEANS_WAKING ||
		 kind->scheduler->meaning == MEANS_WAKEUP)
		on_wakeup(timing, event, kind);
	else if (kind->scheduler->meaning == MEANS_INTERRUPT ||
		 kind->scheduler->meaning == MEANS_INTERRUPT_END)
		on_interrupt(timing, event, kind->scheduler->meaning == MEANS_INTERRUPT);
	return !kind->is_hidden;
}

static void on_enter(struct timing *timing, const struct event *event)
{
	struct clock *clock = sink_task(timing, event->task);

	if (sink_depth(timing, event->task) == 1)
		*clock = (struct clock){0};
	*(struct mark *)sink_call(timing, event->task) =
		(struct mark){clock->spent, timing->losses, clock->interrupts > 0};
}

/* A call that has hung is what somebody is looking for, and it has no exit. */
static bool is_hung(const struct timing *timing, const struct clock *clock,
		    const struct event *leave)
{
	return leave->exit_lost && timing->model->has_ended && timing->metadata->filter.timed &&
	       clock->state != RUNNING && !leave->task->death;
}

static struct time_split split_of(const struct timing *timing, const struct clock *clock,
				  const struct event *leave)
{
	const struct mark *mark = sink_call(timing, leave->task);
	struct time_split split = clock->spent;
	uint64_t start = leave->call->start.ts;
	uint64_t until = timing->metadata->until;
	uint64_t end = leave->exit_lost ? MAX(clock->since, until) : leave->at.ts;

	if (leave->exit_lost && clock->state == SLEEPING && !clock->woken)
		split.asleep += between(clock->since, end);
	else if (clock->since >= start)
		add_absence(&split, clock, end, leave->exit_lost);
	split.asleep -= mark->spent.asleep;
	split.waiting -= mark->spent.waiting;
	split.unknown -= mark->spent.unknown;
	split.interrupts = mark->in_interrupt ? 0 : split.interrupts - mark->spent.interrupts;
	uint64_t absent = split.asleep + split.waiting + split.unknown, total = between(start, end);

	/* The kernel's duration is by another clock, and with nosleep-time lacks the absences. */
	if (!leave->exit_lost &&
	    between(leave->duration, total) <= MAX(absent / 2, !absent * total))
		total = leave->duration;
	split.on_cpu = between(absent + split.interrupts, total);
	split.has_interrupts = timing->has_interrupts || timing->metadata->filter.timed;
	split.incomplete = mark->losses != timing->losses;
	split.unfinished = leave->exit_lost;
	return split;
}

/* kft stores only the formats of events that it has recorded, where trace-cmd stores all. */
static bool has_switches(const struct timing *timing)
{
	const struct pipeline *pipeline = timing->stage.pipeline;

	return pipeline->has_switches || timing->metadata->filter.timed ||
	       (pipeline->spec->input && timing->metadata->command &&
		formats_by_name(pipeline->source->formats, "sched", "sched_switch"));
}

static void on_leave(struct timing *timing, const struct event *event)
{
	struct clock *clock = clock_of(timing, event->task);
	struct time_split split = split_of(timing, clock, event);
	struct event leave = *event;

	if (has_switches(timing) && !event->call->entry_lost &&
	    (!event->exit_lost || is_hung(timing, clock, event)))
		leave.split = &split;
	stage_pass(timing, &leave);
}

static void on_event(void *self, const struct event *event)
{
	struct timing *timing = self;

	timing->losses += event->kind == EVENT_LOST;
	if (timing->splits && event->kind == EVENT_ENTER)
		on_enter(timing, event);
	if (timing->splits && event->kind == EVENT_LEAVE)
		on_leave(timing, event);
	else if (event->kind != EVENT_PLAIN || on_plain(timing, event))
		stage_pass(timing, event);
}

static bool start(void *self)
{
	struct timing *timing = self;
	const struct pipeline *pipeline = timing->stage.pipeline;
	const struct trace_metadata *metadata = timing->metadata = pipeline->source->metadata;

	timing->model = pipeline->model;
	/* A filtered copy of slow calls has their splits in its marks. */
	timing->splits =
		pipeline->calltree.slow &&
		!(metadata->is_filtered_copy && calltree_is_filtered(&metadata->filter.calltree));
	return timing->splits || metadata->filter.hidden.len;
}

static void release(void *self)
{
	map_release_values(&((struct timing *)self)->kinds);
	scheduler_formats_release(&((struct timing *)self)->formats);
}

const struct stage_type time_split_stage = {
	.size = sizeof(struct timing),
	.task_size = sizeof(struct clock),
	.call_size = sizeof(struct mark),
	.start = start,
	.event = on_event,
	.release = release,
};
