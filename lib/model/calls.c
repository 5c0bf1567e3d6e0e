#include "model/calls.h"

void calls_init(struct calls *calls, struct sink *sink)
{
	*calls = (struct calls){.sink = sink};
	TAILQ_INIT(&calls->open);
}

void calls_release(struct calls *calls)
{
	map_release_values(&calls->by_lane);
}

TAILQ_HEAD(lane_tasks, task);

static struct lane_tasks *tasks_in(struct calls *calls, const struct lane *lane)
{
	struct lane_tasks *list = map_get(&calls->by_lane, (uintptr_t)lane);

	if (!list) {
		list = mem_zalloc(sizeof(*list));
		TAILQ_INIT(list);
		map_put(&calls->by_lane, (uintptr_t)lane, list);
	}
	return list;
}

static void join_lane(struct calls *calls, struct task *task)
{
	struct lane_tasks *list = tasks_in(calls, task->lane);

	TAILQ_INSERT_TAIL(list, task, in_lane);
}

static void leave_lane(struct calls *calls, struct task *task)
{
	struct lane_tasks *list = tasks_in(calls, task->lane);

	TAILQ_REMOVE(list, task, in_lane);
}

static void push(struct calls *calls, struct task *task, const struct call *call)
{
	if (!task->calls.len) {
		TAILQ_INSERT_TAIL(&calls->open, task, in_calls);
		join_lane(calls, task);
	}
	vec_push(&task->calls, *call);
	struct event enter = {.kind = EVENT_ENTER,
			      .at = call->start,
			      .task = task,
			      .call = vec_last(&task->calls),
			      .stack = call->stack};

	calls->sink->event(calls->sink, &enter);
}

static void pop(struct calls *calls, struct event *leave)
{
	struct task *task = leave->task;

	leave->call = vec_last(&task->calls);
	calls->sink->event(calls->sink, leave);
	free(leave->call->stack);
	if (!--task->calls.len) {
		TAILQ_REMOVE(&calls->open, task, in_calls);
		leave_lane(calls, task);
	}
}

static int innermost_depth(const struct task *task)
{
	return task->calls.len ? vec_last(&task->calls)->depth : -1;
}

static void cut_from(struct calls *calls, struct task *task, int depth)
{
	while (innermost_depth(task) >= depth)
		pop(calls, &(struct event){.kind = EVENT_LEAVE,
					   .at = task->last,
					   .task = task,
					   .exit_lost = true});
}

/*
 * After a loss a task may turn up deep inside calls whose entries are gone. These stand in for
 * them. Without a loss, a skipped level is just a function that another tool is graphing.
 */
static void reach(struct calls *calls, struct task *task, const struct lane *lane,
		  const struct moment *now, int depth)
{
	bool moves = task->calls.len && task->lane != lane;

	task->last = *now;
	if (moves)
		leave_lane(calls, task);
	task->lane = lane;
	if (moves)
		join_lane(calls, task);
	if (task->losses == calls->losses)
		return;
	task->losses = calls->losses;
	for (int missing; (missing = innermost_depth(task) + 1) < depth;)
		push(calls, task,
		     &(struct call){
			     .start = {.ts = now->ts, .cpu = now->cpu, .instance = now->instance},
			     .depth = missing,
			     .entry_lost = true});
}

void calls_enter(struct calls *calls, struct task *task, const struct lane *lane,
		 const struct call *call)
{
	if (call->depth < 0 || call->depth >= MAX_CALL_DEPTH) {
		calls->too_deep++;
		free(call->stack);
		return;
	}
	cut_from(calls, task, call->depth);
	reach(calls, task, lane, &call->start, call->depth);
	push(calls, task, call);
}

void calls_leave(struct calls *calls, struct event *leave, const struct lane *lane, uint64_t func,
		 int depth, uint32_t too_deep)
{
	struct task *task = leave->task;

	if (too_deep > task->too_deep)
		calls->too_deep += too_deep - task->too_deep;
	task->too_deep = too_deep;
	if (depth < 0 || depth >= MAX_CALL_DEPTH)
		return;
	cut_from(calls, task, depth + 1);
	if (innermost_depth(task) == depth && !vec_last(&task->calls)->func)
		vec_last(&task->calls)->func = func;
	if (innermost_depth(task) == depth && vec_last(&task->calls)->func != func)
		cut_from(calls, task, depth);
	reach(calls, task, lane, &leave->at, depth);
	if (innermost_depth(task) != depth)
		push(calls, task,
		     &(struct call){
			     .start = leave->at, .func = func, .depth = depth, .entry_lost = true});
	pop(calls, leave);
}

void calls_cut(struct calls *calls, struct task *task)
{
	for (size_t level = 0; level < ARRAY_SIZE(task->early); level++)
		mem_release(&task->early[level].stack);
	cut_from(calls, task, 0);
}

void calls_cut_lane(struct calls *calls, const struct lane *lane)
{
	calls->losses++;
	for (struct task *task;
	     (task = lane ? TAILQ_FIRST(tasks_in(calls, lane)) : TAILQ_FIRST(&calls->open));)
		calls_cut(calls, task);
}
