#include "model/calls.h"

void calls_init(struct calls *calls, const uint64_t *record)
{
	*calls = (struct calls){
		.record = record, .usual_enter.kind = EVENT_ENTER, .usual_leave.kind = EVENT_LEAVE};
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

void calls_push(struct calls *calls, struct task *task, const struct call *call, const char *comm)
{
	if (!task->open) {
		TAILQ_INSERT_TAIL(&calls->open, task, in_calls);
		join_cpu_buffer(calls, task);
	}
	if (task->open == task->calls.len)
		vec_push(&task->calls, mem_zalloc(sizeof(*call)));
	struct call *own = task->calls.at[task->open++];
	struct event enter = {.kind = EVENT_ENTER,
			      .at = call->start,
			      .task = task,
			      .comm = comm,
			      .call = own,
			      .stack = call->stack};

	*own = *call;
	enter.at.record = *calls->record;
	sink_take(calls->sink, &enter);
}

void calls_pop(struct calls *calls, struct task *task, struct event *leave)
{
	leave->call = calls_innermost(task);
	leave->at.record = *calls->record;
	sink_take(calls->sink, leave);
	free(leave->call->stack);
	task->program_frames.len -= task->program_frames.len == task->open;
	if (!--task->open) {
		TAILQ_REMOVE(&calls->open, task, in_calls);
		leave_cpu_buffer(calls, task);
	}
}

void calls_cut_from(struct calls *calls, struct task *task, int depth)
{
	while (calls_innermost_depth(task) >= depth)
		calls_pop(calls, task,
			  &(struct event){.kind = EVENT_LEAVE,
					  .at = task->last,
					  .task = task,
					  .comm = task->comm,
					  .exit_lost = true});
}

/*
 * After a loss a task may turn up deep inside calls whose entries are gone. These stand in for
 * them. Without a loss, a skipped level is just a function that another tool is graphing.
 */
static void reach(struct calls *calls, struct task *task, const struct cpu_buffer *cpu_buffer,
		  const struct event_header *now, int depth)
{
	bool moves = task->open && task->cpu_buffer != cpu_buffer;

	task->last = *now;
	if (moves)
		leave_cpu_buffer(calls, task);
	task->cpu_buffer = cpu_buffer;
	if (moves)
		join_cpu_buffer(calls, task);
	if (task->losses == calls->losses)
		return;
	task->losses = calls->losses;
	for (int missing; (missing = calls_innermost_depth(task) + 1) < depth;)
		calls_push(calls, task,
			   &(struct call){.start = {.ts = now->ts,
						    .cpu = now->cpu,
						    .instance = now->instance},
					  .depth = missing,
					  .entry_lost = true},
			   task->comm);
}

FLATTEN void calls_enter(struct calls *calls, struct task *task,
			 const struct cpu_buffer *cpu_buffer, const struct call *call)
{
	if (call->depth < 0 || call->depth >= MAX_CALL_DEPTH) {
		calls->too_deep++;
		free(call->stack);
		return;
	}
	/*
	 * The kernel lowers the depth before it writes an exit. An interrupt between the two makes
	 * its calls at the depth of the call that is returning.
	 */
	bool interrupts = task->open && task->losses == calls->losses &&
			  context_level(call->start.flags) >
				  context_level(calls_innermost(task)->start.flags);

	calls_cut_from(calls, task, call->depth + interrupts);
	reach(calls, task, cpu_buffer, &call->start, call->depth);
	calls_push(calls, task, call, task->comm);
}

FLATTEN void calls_leave(struct calls *calls, struct task *task, struct event *leave,
			 const struct cpu_buffer *cpu_buffer, uint64_t func, int depth,
			 uint32_t too_deep)
{
	if (too_deep > task->too_deep)
		calls->too_deep += too_deep - task->too_deep;
	task->too_deep = too_deep;
	if (depth < 0 || depth >= MAX_CALL_DEPTH)
		return;
	calls_cut_from(calls, task, depth + 1);
	if (calls_innermost_depth(task) == depth && !calls_innermost(task)->func)
		calls_innermost(task)->func = func;
	if (calls_innermost_depth(task) == depth && calls_innermost(task)->func != func)
		calls_cut_from(calls, task, depth);
	reach(calls, task, cpu_buffer, &leave->at, depth);
	if (calls_innermost_depth(task) != depth)
		calls_push(calls, task,
			   &(struct call){.start = leave->at,
					  .func = func,
					  .depth = depth,
					  .entry_lost = true},
			   task->comm);
	calls_pop(calls, task, leave);
}

void calls_cut(struct calls *calls, struct task *task)
{
	for (size_t level = 0; level < ARRAY_SIZE(task->early); level++)
		mem_release(&task->early[level].stack);
	call_list_release(&task->held, task->held.len);
	calls_cut_from(calls, task, 0);
}

void calls_cut_cpu_buffer(struct calls *calls, const struct cpu_buffer *cpu_buffer)
{
	calls->losses++;
	for (struct task *task; (task = cpu_buffer ? TAILQ_FIRST(tasks_in(calls, cpu_buffer))
						   : TAILQ_FIRST(&calls->open));)
		calls_cut(calls, task);
}

void call_list_release(struct call_list *list, size_t in_use)
{
	for (size_t i = 0; i < list->len; i++) {
		if (i < in_use)
			free(list->at[i]->stack);
		free(list->at[i]);
	}
	vec_free(list);
}
