#include "model/calls.h"

void calls_init(struct calls *calls, struct sink *sink)
{
	*calls = (struct calls){.sink = sink};
	TAILQ_INIT(&calls->open);
}

void calls_release(struct calls *calls)
{
	map_release_values(&calls->by_cpu_buffer);
}

TAILQ_HEAD(cpu_buffer_tasks, task);

static struct cpu_buffer_tasks *tasks_in(struct calls *calls, const struct cpu_buffer *cpu_buffer)
{
	struct cpu_buffer_tasks *list = map_get(&calls->by_cpu_buffer, (uintptr_t)cpu_buffer);

	if (!list) {
		list = mem_zalloc(sizeof(*list));
		TAILQ_INIT(list);
		map_put(&calls->by_cpu_buffer, (uintptr_t)cpu_buffer, list);
	}
	return list;
}

static void join_cpu_buffer(struct calls *calls, struct task *task)
{
	struct cpu_buffer_tasks *list = tasks_in(calls, task->cpu_buffer);

	TAILQ_INSERT_TAIL(list, task, in_cpu_buffer);
}

static void leave_cpu_buffer(struct calls *calls, struct task *task)
{
	struct cpu_buffer_tasks *list = tasks_in(calls, task->cpu_buffer);

	TAILQ_REMOVE(list, task, in_cpu_buffer);
}

static void push(struct calls *calls, struct task *task, const struct call *call)
{
	if (!task->calls.len) {
		TAILQ_INSERT_TAIL(&calls->open, task, in_calls);
		join_cpu_buffer(calls, task);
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
		leave_cpu_buffer(calls, task);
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
static void reach(struct calls *calls, struct task *task, const struct cpu_buffer *cpu_buffer,
		  const struct event_header *now, int depth)
{
	bool moves = task->calls.len && task->cpu_buffer != cpu_buffer;

	task->last = *now;
	if (moves)
		leave_cpu_buffer(calls, task);
	task->cpu_buffer = cpu_buffer;
	if (moves)
		join_cpu_buffer(calls, task);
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

void calls_enter(struct calls *calls, struct task *task, const struct cpu_buffer *cpu_buffer,
		 const struct call *call)
{
	if (call->depth < 0 || call->depth >= MAX_CALL_DEPTH) {
		calls->too_deep++;
		free(call->stack);
		return;
	}
	cut_from(calls, task, call->depth);
	reach(calls, task, cpu_buffer, &call->start, call->depth);
	push(calls, task, call);
}

void calls_leave(struct calls *calls, struct event *leave, const struct cpu_buffer *cpu_buffer,
		 uint64_t func, int depth, uint32_t too_deep)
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
	reach(calls, task, cpu_buffer, &leave->at, depth);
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

void calls_cut_cpu_buffer(struct calls *calls, const struct cpu_buffer *cpu_buffer)
{
	calls->losses++;
	for (struct task *task; (task = cpu_buffer ? TAILQ_FIRST(tasks_in(calls, cpu_buffer))
						   : TAILQ_FIRST(&calls->open));)
		calls_cut(calls, task);
}
