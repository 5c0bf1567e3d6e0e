#include "model/marks.h"

static void push(struct model *model, struct task *task, struct call call, const char *comm)
{
	/* A level that the kernel skipped tells an aggregate where an interrupt came. */
	call.depth = MAX(MIN(call.depth, MAX_CALL_DEPTH), calls_innermost_depth(task) + 1);
	task->last = call.start;
	if (task->open < MAX_CALL_DEPTH)
		calls_push(&model->calls, task, &call, comm);
	else
		free(call.stack);
}

void marks_enter(struct model *model, struct task *task, const struct call *call)
{
	if (model->marks.holds && task->held.len < MAX_CALL_DEPTH)
		vec_push(&task->held, memcpy(mem_zalloc(sizeof(*call)), call, sizeof(*call)));
	else
		push(model, task, *call, task->comm);
}

void marks_leave(struct model *model, struct task *task, struct event *leave, uint64_t func)
{
	leave->split = model->marks.has_split ? &model->marks.split : NULL;
	model->marks.has_split = false;
	if (!task->open)
		push(model, task, (struct call){leave->at, func, .entry_lost = true}, leave->comm);
	calls_innermost(task)->func = func;
	calls_pop(&model->calls, task, leave);
}

static void show_oldest(struct model *model, struct task *task, const char *comm)
{
	AUTO(mem) struct call *call = task->held.at[0];

	memmove(task->held.at, task->held.at + 1, --task->held.len * sizeof(struct call *));
	push(model, task, *call, comm);
}

void marks_take(struct model *model, const struct event *event)
{
	struct own_mark mark;
	size_t count = own_mark_read(&event->payload, &mark);
	const uint64_t *values = mark.values;
	struct call call = {event->at, values[0], values[1], .entry_lost = true};

	call.start.ts = mark.ts;
	call.start.cpu = (int)((uint32_t)mark.cpu % MAX_CPUS);
	call.args.count = MAX(count, 2) - 2;
	memcpy(call.args.values, values + 2, sizeof(call.args.values));
	struct task *task = tasks_get(&model->tasks, mark.tid, call.start.cpu);

	model->marks.hides = mark.kind == MARK_HIDE;
	model->marks.holds = mark.kind == MARK_HOLD;
	if (mark.kind == MARK_SHOW && task->held.len) {
		show_oldest(model, task, mark.comm);
	} else if (mark.kind == MARK_ENTER) {
		push(model, task, call, mark.comm);
	} else if (mark.kind == MARK_CUT) {
		marks_leave(model, task,
			    &(struct event){.kind = EVENT_LEAVE,
					    .at = call.start,
					    .task = task,
					    .comm = mark.comm,
					    .exit_lost = true},
			    call.func);
	} else if (mark.kind == MARK_SPLIT) {
		model->marks.has_split = true;
		model->marks.split =
			(struct time_split){values[0], values[1],     values[2],     values[3],
					    values[4], values[5] & 1, values[5] & 2, values[5] & 4};
	} else if (mark.kind == MARK_CUT_SYSCALL) {
		syscalls_cut(model, mark.tid, mark.comm);
	} else if (mark.kind == MARK_EXEC) {
		tasks_swap_ids(&model->tasks, task, tasks_get(&model->tasks, (int)values[0], 0));
	}
}
