#include "stage/narrow.h"

#include "stage/which_events.h"
#include "stage/which_functions.h"
#include "stage/which_tasks.h"

struct narrow {
	struct sink sink;
	struct sink *next;
	const struct query *query;
	struct which_functions functions;
	struct which_events events;
	struct which_tasks tasks;
	bool shows_calls;
	bool shows_unnamed_events;
	struct narrowed totals;
};

static void pass(struct narrow *narrow, const struct event *event)
{
	narrow->totals.passed++;
	narrow->next->event(narrow->next, event);
}

/* As in the kernel, -T hooks the functions of -G and -g too, and -N overrules them all. */
static bool is_hooked(const struct query *query, unsigned int marks)
{
	return !(marks & FUNCTION_NEVER) && (marks || !query->only.len);
}

/* Decides whether a call may show, and at which level. One that may not keeps its caller's. */
static void place(struct narrow *narrow, struct task *task, struct call *call)
{
	const struct query *query = narrow->query;
	unsigned int marks = which_functions_marks(&narrow->functions, call->func);
	struct placing *own = &call->narrowed;

	*own = call->level > 1 ? call[-1].narrowed : (struct placing){0};
	if (own->state == CALL_PRUNED)
		return;
	own->state = CALL_OUTSIDE;
	if (!is_hooked(query, marks))
		return;
	if (marks & FUNCTION_SKIP || (query->depth && own->level >= query->depth)) {
		own->state = CALL_PRUNED;
	} else if (own->level || !query->roots.len || marks & FUNCTION_ROOT) {
		*own = (struct placing){.state = CALL_HELD, .level = own->level + 1};
		task->narrowed.holds_calls = true;
	}
}

/* The view gets a copy, since the filter before this one still needs its own levels. */
static void pass_call(struct narrow *narrow, struct event event)
{
	struct call call = *event.call;

	call.level = call.narrowed.level;
	if (call.narrowed.start_cut) {
		call.entry_lost = true;
		call.start = event.at;
	}
	event.call = &call;
	pass(narrow, &event);
}

/* Calls that began out of sight show once their task comes into it. */
static void show_held(struct narrow *narrow, struct task *task, const struct event_header *now)
{
	task->narrowed.last = *now;
	memcpy(task->narrowed.comm, task->comm, sizeof(task->comm));
	for (size_t i = 0; task->narrowed.holds_calls && i < task->calls.len; i++) {
		struct call *call = &task->calls.at[i];

		if (call->narrowed.state != CALL_HELD)
			continue;
		call->narrowed.state = CALL_SHOWN;
		call->narrowed.start_cut = true;
		pass_call(narrow,
			  (struct event){
				  .kind = EVENT_ENTER, .at = *now, .task = task, .call = call});
	}
	task->narrowed.holds_calls = false;
}

static void enter(struct narrow *narrow, const struct event *event, bool in_sight)
{
	struct task *task = event->task;

	if (in_sight)
		show_held(narrow, task, &event->at);
	place(narrow, task, event->call);
	if (!in_sight || event->call->narrowed.state != CALL_HELD)
		return;
	task->narrowed.holds_calls = false;
	event->call->narrowed.state = CALL_SHOWN;
	pass_call(narrow, *event);
}

/* It ends where its task was last in sight, and under the name that the task had then. */
static void cut(struct narrow *narrow, struct task *task, struct call *call)
{
	char comm[sizeof(task->comm)];

	memcpy(comm, task->comm, sizeof(comm));
	memcpy(task->comm, task->narrowed.comm, sizeof(comm));
	pass_call(narrow, (struct event){.kind = EVENT_LEAVE,
					 .at = task->narrowed.last,
					 .task = task,
					 .call = call,
					 .exit_lost = true});
	memcpy(task->comm, comm, sizeof(comm));
}

/* A call that lasts from before the query's time until after it, perhaps asleep throughout. */
static void show_if_spanning(struct narrow *narrow, const struct event *leave)
{
	struct event during = *leave;

	during.at = leave->call->start;
	during.at.ts = narrow->query->from;
	if (leave->call->start.ts < during.at.ts && leave->at.ts > narrow->query->to &&
	    which_tasks_has(&narrow->tasks, &during))
		show_held(narrow, leave->task, &during.at);
}

static void leave(struct narrow *narrow, const struct event *event, bool in_sight)
{
	struct call *call = event->call;

	/* Where the entry was lost, only the exit says which function it is. */
	if (call->entry_lost && call->narrowed.state != CALL_SHOWN)
		place(narrow, event->task, call);
	else if (call->entry_lost)
		which_functions_marks(&narrow->functions, call->func);
	if (in_sight)
		show_held(narrow, event->task, &event->at);
	else if (call->narrowed.state == CALL_HELD)
		show_if_spanning(narrow, event);
	if (call->narrowed.state == CALL_SHOWN && in_sight)
		pass_call(narrow, *event);
	else if (call->narrowed.state == CALL_SHOWN)
		cut(narrow, event->task, call);
}

/* With no nesting to go by, -G and -g can only mean the functions themselves. */
static bool wants_function(struct narrow *narrow, const struct event *event)
{
	const struct query *query = narrow->query;
	unsigned int marks = which_functions_marks(&narrow->functions, event->call->func);

	narrow->totals.has_flat_functions = true;
	return !(marks & (FUNCTION_NEVER | FUNCTION_SKIP)) &&
	       (marks || (!query->only.len && !query->roots.len));
}

static void single(struct narrow *narrow, const struct event *event, bool in_sight)
{
	bool wanted = event->kind == EVENT_FUNCTION ? wants_function(narrow, event)
		      : narrow->query->events.len   ? which_events_has(&narrow->events, event)
						    : narrow->shows_unnamed_events;

	if (in_sight && wanted)
		pass(narrow, event);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct narrow *narrow = (struct narrow *)sink;
	uint64_t ts = event->at.ts;

	if (narrow->events.failed)
		return;
	if (event->kind == EVENT_LOST) {
		narrow->next->event(narrow->next, event);
		return;
	}
	bool in_sight = which_tasks_has(&narrow->tasks, event) && ts >= narrow->query->from &&
			ts <= narrow->query->to;

	narrow->totals.first = MIN(narrow->totals.first, ts);
	narrow->totals.last = MAX(narrow->totals.last, ts);
	/* These were asked for by a flag of their own, so -e and -T have no say. */
	if (event->task_event) {
		if (in_sight || (narrow->query->keeps_history && ts <= narrow->query->to &&
				 which_tasks_has_anywhere(&narrow->tasks, event)))
			narrow->next->event(narrow->next, event);
		return;
	}
	if (event->kind != EVENT_PLAIN && !narrow->shows_calls)
		return;
	if (event->kind == EVENT_ENTER)
		enter(narrow, event, in_sight);
	else if (event->kind == EVENT_LEAVE)
		leave(narrow, event, in_sight);
	else
		single(narrow, event, in_sight);
}

static void on_settle(struct sink *sink, uint64_t until)
{
	struct sink *next = ((struct narrow *)sink)->next;

	next->settle(next, until);
}

static void on_free(struct sink *sink)
{
	struct narrow *narrow = (struct narrow *)sink;

	narrow->next->free(narrow->next);
	which_functions_release(&narrow->functions);
	which_events_release(&narrow->events);
	which_tasks_release(&narrow->tasks);
	free(narrow);
}

struct sink *narrow_new(const struct query *query, struct model *model, int last_cpu,
			struct sink *next)
{
	struct narrow *narrow = mem_zalloc(sizeof(*narrow));

	*narrow = (struct narrow){
		.sink = {on_event, on_settle, on_free},
		.next = next,
		.query = query,
		.events = {.query = query,
			   .formats = model->formats,
			   .machine = {&model->names, last_cpu}},
		.shows_calls = query_wants_calls(query),
		.shows_unnamed_events = !query->roots.len && !query->only.len,
		.totals.first = UINT64_MAX,
	};
	which_functions_init(&narrow->functions, query, &model->names);
	which_tasks_init(&narrow->tasks, query, &model->tasks);
	return &narrow->sink;
}

const struct narrowed *narrow_totals(const struct sink *sink)
{
	return &((const struct narrow *)sink)->totals;
}

bool narrow_has_failed(const struct sink *sink)
{
	return ((const struct narrow *)sink)->events.failed;
}

static bool found_all(const struct narrow *narrow, struct error *err)
{
	return which_functions_found(&narrow->functions, err) &&
	       which_events_found(&narrow->events, err) && which_tasks_found(&narrow->tasks, err);
}

bool narrow_is_decided(const struct sink *sink)
{
	const struct narrow *narrow = (const struct narrow *)sink;

	return narrow->events.failed ||
	       (found_all(narrow, NULL) && !which_events_may_fail(&narrow->events));
}

int narrow_check(const struct sink *sink, struct error *err)
{
	const struct narrow *narrow = (const struct narrow *)sink;

	if (narrow->events.failed)
		*err = narrow->events.failure;
	return narrow->events.failed || !found_all(narrow, err) ? -1 : 0;
}

void narrow_notes(const struct sink *sink, struct strings *notes)
{
	const struct narrow *narrow = (const struct narrow *)sink;

	which_functions_notes(&narrow->functions, notes);
	if (narrow->totals.has_flat_functions && query_is_about_nesting(narrow->query))
		strings_add(
			notes,
			"the function tracer records no nesting, so -G acted as -T, -g as -N, and --depth not at all");
}
