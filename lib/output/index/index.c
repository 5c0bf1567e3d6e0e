#include "output/index/index.h"

#include "event/syscall.h"
#include "output/view/aggregate.h"
#include "output/view/graph.h"
#include "output/view/values.h"

#define NO_TASK_FLAGS (ROW_LOSS | ROW_REMARK)

static struct indexed_task *find_task(struct index *index, const struct event *event)
{
	struct {
		int tid;
		char comm[COMM_SIZE];
	} key = {.tid = event->task->tid};

	memcpy(key.comm, event->comm, strnlen(event->comm, COMM_SIZE - 1));
	struct dict_entry *entry = dict_add(&index->tasks, &key, sizeof(key));
	struct indexed_task *task = entry->value;

	if (task)
		return task;
	task = entry->value = mem_zalloc(sizeof(*task));
	task->id = shown_tid_of(&index->output, event->task);
	memcpy(task->comm, key.comm, COMM_SIZE);
	task->number = index->tasks.len - 1;
	task->first = event->at.ts;
	return task;
}

static const struct indexed_task *count_for_task(struct index *index, const struct event *event)
{
	struct indexed_task **cached = sink_task(index, event->task), *task = *cached;

	if (!task || task->id.tid != event->task->tid ||
	    memcmp(task->comm, event->comm, COMM_SIZE) != 0)
		task = *cached = find_task(index, event);
	task->last = MAX(task->last, event->at.ts);
	task->count += is_counted(&index->output, event);
	if (event->kind == EVENT_LEAVE && !event->exit_lost && sink_depth(index, event->task) == 1)
		task->in_calls = sum_of(task->in_calls, event->duration);
	if (event->syscall && syscall_has_duration(event->syscall))
		task->in_syscalls = sum_of(task->in_syscalls, event->syscall->duration);
	return task;
}

static struct row row_at(const struct event *event, const struct indexed_task *task)
{
	return (struct row){
		.flags = event->at.instance && event->at.instance->counts_ticks ? ROW_TICKS : 0,
		.start = event->at.ts,
		.task = task ? task->number : 0,
		.cpu = (uint64_t)event->at.cpu};
}

/* `above` is 1 to leave out a call that is entering. */
static struct open_row *innermost(struct index *index, const struct event *event, size_t above)
{
	if (!event->task || sink_depth(index, event->task) <= above)
		return index->rows.top;
	return ((struct open_call *)sink_call(index, event->task) - above)->extra;
}

static void add_remark(struct index *index, struct open_row *parent, const char *text, size_t len)
{
	row_tree_add(&index->rows, parent,
		     &(struct row){.flags = ROW_REMARK,
				   .text = row_tree_add_text(&index->rows, text, len)});
}

/* The event's first line is the text of `row`, and the others are its children. */
static void add_lines(struct index *index, struct open_row *parent, const struct event *event,
		      struct row row)
{
	struct buf *text = &index->output.out->buf;

	text->len = 0;
	event_text_print(&index->text, event);
	const char *line = buf_str(text), *end = strchrnul(line, '\n');

	if (!*line)
		return;
	row.text = row_tree_add_text(&index->rows, line, (size_t)(end - line));
	if (!*end || !end[1]) {
		row_tree_add(&index->rows, parent, &row);
		return;
	}
	struct open_row *open = row_tree_open(&index->rows, parent, &row);

	while (*end && *(line = end + 1)) {
		end = strchrnul(line, '\n');
		add_remark(index, open, line, (size_t)(end - line));
	}
	row_tree_close(&index->rows, open);
}

static void enter(struct index *index, const struct event *event, struct row row)
{
	struct open_call *call = sink_call(index, event->task);

	open_calls_enter(&index->profile.open, event);
	row.func = call->label->id + 1;
	call->extra = row_tree_open(&index->rows, innermost(index, event, 1), &row);
}

/* 0 for a call that has only a name. */
static uint64_t add_call_text(struct index *index, const struct event *leave)
{
	const struct output *view = &index->output;
	const struct call *call = leave->call;
	struct buf *text = &view->out->buf;
	bool returns = has_result(view, leave);

	if (!returns && !call->args.count && !call->args_missing && !call->caller)
		return 0;
	text->len = 0;
	graph_print_call(view, call);
	if (returns) {
		buf_puts(text, " = ");
		print_result(view, leave, false);
	}
	if (call->caller)
		buf_printf(text, " <- %s", names_get(view->names, call->caller)->text);
	return row_tree_add_text(&index->rows, text->data, text->len);
}

static void leave(struct index *index, const struct event *event)
{
	struct open_row *open = innermost(index, event, 0);
	struct row *row = &open->row;

	row->self = open_calls_leave(&index->profile.open, event, 0);
	row->span = event->at.ts - MIN(row->start, event->at.ts);
	row->text = add_call_text(index, event);
	row->flags |= (call_is_whole(event) ? ROW_WHOLE : 0) | (call_is_cut(event) ? ROW_CUT : 0);
	if (event->call->entry_lost)
		row->func = label_of_address(&index->output.labeller, event->call->func)->id + 1;
	if (!event->exit_lost && !(index->output.display->lacks & LACKS_DURATIONS)) {
		row->flags |= ROW_TIMED;
		row->duration = event->duration;
		index->has_durations = true;
	}
	if (event->waits || event->split) {
		AUTO(strings) struct strings lines = {0};

		graph_remarks(&lines, &index->output, event);
		vec_each(line, &lines)
			add_remark(index, open, *line, strlen(*line));
	}
	row_tree_close(&index->rows, open);
}

static void add_event(struct index *index, const struct event *event, struct row row)
{
	const struct syscall *syscall = event->syscall;

	if (event->kind == EVENT_LOST)
		row.flags |= ROW_LOSS;
	if (syscall && syscall_has_duration(syscall)) {
		row.flags |= ROW_SYSCALL | ROW_TIMED;
		row.duration = syscall->duration;
		index->has_durations = true;
	}
	add_lines(index, innermost(index, event, 0), event, row);
}

static void on_event(void *self, const struct event *event)
{
	struct index *index = self;

	if (!event->task) {
		add_event(index, event, row_at(event, NULL));
		return;
	}
	struct row row = row_at(event, count_for_task(index, event));

	if (event->kind == EVENT_ENTER)
		enter(index, event, row);
	if (event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE)
		add_event(index, event, row);
	else if (event->stack || event->user_stack)
		add_lines(index, innermost(index, event, 0), event,
			  (struct row){.flags = ROW_REMARK});
	if (event->kind == EVENT_LEAVE)
		leave(index, event);
}

static void advance(void *self, uint64_t time)
{
	struct index *index = self;

	if (time == UINT64_MAX && index->rows.top->row.flags & ROW_OPEN)
		row_tree_close(&index->rows, index->rows.top);
}

static bool start(void *self)
{
	struct index *index = self;

	profile_init(&index->profile, self, &index->output.labeller, true);
	index->text = (struct event_text){.view = self, .is_bare = true};
	row_tree_init(&index->rows);
	return true;
}

static void release(void *self)
{
	struct index *index = self;

	profile_release(&index->profile);
	row_tree_release(&index->rows);
	dict_release_values(&index->tasks);
	event_text_release(&index->text);
}

const struct output_type index_output = {
	.stage = {.size = sizeof(struct index),
		  .task_size = sizeof(struct indexed_task *),
		  .call_size = sizeof(struct open_call),
		  .start = start,
		  .event = on_event,
		  .advance = advance,
		  .release = release},
	.name = "browse",
};

const struct label *index_function(const struct index *index, const struct row *row)
{
	return row->func ? index->output.labels.at[row->func - 1] : NULL;
}

const struct indexed_task *index_task(const struct index *index, const struct row *row)
{
	return row->flags & NO_TASK_FLAGS ? NULL : index->tasks.at[row->task]->value;
}

void index_print_row(struct buf *out, struct index *index, const struct row *row)
{
	const char *text = row_tree_text(&index->rows, row);

	if (text || !row->func) {
		buf_puts(out, text ?: "[cannot be read back]");
		return;
	}
	label_print(out, index_function(index, row));
	buf_puts(out, "()");
}

bool index_scan_calls(struct index *index, uint64_t *at, struct call_choice choice,
		      struct slowest_calls *calls)
{
	struct row_group group;

	if (!row_tree_scan(&index->rows, at, &group))
		return false;
	const struct label *caller = group.parent_func
					     ? index->output.labels.at[group.parent_func - 1]
					     : label_of_root(&index->output.labeller);

	for (size_t i = 0; i < group.len; i++) {
		const struct row *row = &group.at[i];

		if (!(row->flags & (ROW_WHOLE | ROW_CUT)) ||
		    !call_choice_has(choice, index_function(index, row), caller) ||
		    !slowest_calls_offer(calls, row->duration, row->flags & ROW_CUT))
			continue;
		const struct indexed_task *task = index_task(index, row);
		struct single_call call = {
			.duration = row->duration,
			.self = row->self,
			.is_cut = row->flags & ROW_CUT,
			.is_timed = row->flags & ROW_TIMED,
			.start = row->start,
			.caller = caller,
			.tid = task->id.tid,
			.cpu = (int)row->cpu,
			.place = {group.root + (group.are_roots ? i : 0), row->id}};

		memcpy(call.comm, task->comm, COMM_SIZE);
		slowest_calls_add(calls, &call);
	}
	return true;
}
