#include "output/export/picker.h"

#include "event/syscall.h"

static void pick(struct picker *picker, uint64_t record, enum pick as)
{
	enum pick before = picker_get(picker, record);

	while (picker->picks.len <= record / 4)
		vec_push(&picker->picks, 0);
	if (as > before)
		picker->picks.at[record / 4] ^= (uint8_t)((before ^ as) << record % 4 * 2);
}

static uint64_t *add_mark(struct picker *picker, const struct event *event, enum mark_kind kind,
			  size_t values)
{
	const struct event_header *at = &event->at;

	vec_push(&picker->marks, (struct picked_mark){at->record,
						      picker->marks.len,
						      at->instance,
						      values,
						      {OWN_TYPE_MARK,
						       at->flags,
						       at->preempt_count,
						       event->task->tid,
						       kind,
						       at->cpu,
						       at->ts,
						       "",
						       {0}}});
	struct own_mark *mark = &vec_last(&picker->marks)->mark;

	memcpy(mark->comm, event->comm, COMM_SIZE);
	return mark->values;
}

static void pick_enter(struct picker *picker, const struct event *event)
{
	const struct call *call = event->call;

	if (call->entry_lost) {
		uint64_t *values = add_mark(picker, event, MARK_ENTER, 2 + call->args.count);

		/* Its duration counts from that hit. */
		if (call->in_goroutine)
			pick(picker, call->start.record, PICK_CONTEXT);
		values[0] = call->func;
		values[1] = call->caller;
		memcpy(values + 2, call->args.values, call->args.count * sizeof(*values));
	} else if (call->start.record != event->at.record) {
		pick(picker, call->start.record, PICK_HELD);
		add_mark(picker, event, MARK_SHOW, 0);
	} else {
		pick(picker, event->at.record, PICK_SHOWN);
	}
}

static void pick_leave(struct picker *picker, const struct event *event)
{
	const struct time_split *split = event->split;

	if (split) {
		const uint64_t values[] = {split->on_cpu,
					   split->asleep,
					   split->waiting,
					   split->interrupts,
					   split->unknown,
					   split->has_interrupts |
						   (uint64_t)split->incomplete << 1 |
						   (uint64_t)split->unfinished << 2};

		memcpy(add_mark(picker, event, MARK_SPLIT, ARRAY_SIZE(values)), values,
		       sizeof(values));
	}
	if (event->call->stack && !event->call->entry_lost)
		pick(picker, event->call->stack->record, PICK_CONTEXT);
	if (event->exit_lost)
		*add_mark(picker, event, MARK_CUT, 1) = event->call->func;
	else
		pick(picker, event->at.record, PICK_SHOWN);
}

static void on_swap(void *self, const struct task *heir, int new_tid)
{
	struct event swap = {
		.at.record = output_model(self)->records, .task = heir, .comm = heir->comm};

	if (heir->open || heir->held.len)
		*add_mark(self, &swap, MARK_EXEC, 1) = (uint32_t)new_tid;
}

/* Only the record of its fork tells a task from an earlier one that had its id. */
static void pick_birth(struct picker *picker, const struct task *task)
{
	uint64_t *birth = map_get(&picker->births, (uint32_t)task->tid);

	if (!birth)
		map_put(&picker->births, (uint32_t)task->tid, birth = mem_zalloc(sizeof(*birth)));
	else if (*birth != task->birth)
		pick(picker, task->birth, PICK_CONTEXT);
	*birth = task->birth;
}

static void on_event(void *self, const struct event *event)
{
	struct picker *picker = self;
	const struct syscall *syscall = event->syscall;

	for (size_t i = 0; syscall && i < syscall->records.len; i++)
		pick(picker, syscall->records.at[i], PICK_CONTEXT);
	if (event->kind == EVENT_ENTER)
		pick_enter(picker, event);
	else if (event->kind == EVENT_LEAVE)
		pick_leave(picker, event);
	else if (syscall && syscall->state == SYSCALL_CUT)
		add_mark(picker, event, MARK_CUT_SYSCALL, 0);
	else
		pick(picker, event->at.record,
		     event->excluded & ~EXCLUDED_BY_NAME ? PICK_CONTEXT : PICK_SHOWN);
	if (!event->task)
		return;
	const struct task *leader = tasks_find(&output_model(self)->tasks, event->task->pid);

	pick_birth(picker, event->task);
	if (leader && leader != event->task)
		pick_birth(picker, leader);
	if (event->task_event)
		return;
	picker->first = MIN(picker->first ?: UINT64_MAX, event->at.record);
	picker->last = MAX(picker->last, event->at.record);
}

static bool start(void *self)
{
	struct pipeline *pipeline = ((struct stage *)self)->pipeline;

	pipeline->display.show_tasks = pipeline->display.show_mappings = true;
	pipeline->keeps_history = pipeline->numbers_records = true;
	pipeline->model->tasks.on_swap = on_swap;
	pipeline->model->tasks.exec_watcher = self;
	return true;
}

static int compare_marks(const void *left, const void *right)
{
	const struct picked_mark *a = left, *b = right;

	if (a->record != b->record)
		return a->record < b->record ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static void finish(void *self)
{
	vec_sort(&((struct picker *)self)->marks, compare_marks);
}

static void release(void *self)
{
	struct picker *picker = self;

	vec_free(&picker->picks);
	vec_free(&picker->marks);
	map_release_values(&picker->births);
}

const struct output_type picker_output = {
	.stage = {.size = sizeof(struct picker),
		  .start = start,
		  .event = on_event,
		  .release = release},
	.finish = finish,
};
