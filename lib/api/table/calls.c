/* The table `calls`: a row for each call, as it ends. Its figures are those of `profile`. */
#include "aggregate/open_calls.h"
#include "api/table/rows.h"
#include "event/unknown.h"
#include "output/view/values.h"

enum {
	AT_PID = AT_OWN,
	AT_FUNC,
	AT_MODULE,
	AT_DURATION,
	AT_SELF,
	AT_DEPTH,
	AT_ID,
	AT_PARENT,
	AT_CALLER,
	AT_ARGS,
	AT_RETVAL,
	AT_ERROR,
	AT_CUT,
	AT_STACK,
};

static const struct table_column columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_PID, "pid", INT32),
	TABLE_COLUMN(AT_FUNC, "func", TEXT),
	TABLE_COLUMN(AT_MODULE, "module", TEXT),
	TABLE_COLUMN(AT_DURATION, "duration", INT64),
	TABLE_COLUMN(AT_SELF, "self", INT64),
	TABLE_COLUMN(AT_DEPTH, "depth", INT32),
	TABLE_COLUMN(AT_ID, "id", INT64),
	TABLE_COLUMN(AT_PARENT, "parent", INT64),
	TABLE_COLUMN(AT_CALLER, "caller", TEXT),
	TABLE_COLUMN(AT_ARGS, "args", TEXT),
	TABLE_COLUMN(AT_RETVAL, "retval", INT64),
	TABLE_COLUMN(AT_ERROR, "error", TEXT),
	TABLE_COLUMN(AT_CUT, "cut", BOOL),
	TABLE_COLUMN(AT_STACK, "stack", INT64),
	{0},
};

struct call_rows {
	struct rows rows;
	struct open_calls open;
	uint64_t count;
};

/* The slot of an open call. */
struct pending_row {
	struct open_call call;
	uint64_t id;
	uint64_t stack; /* or 0 */
};

static uint64_t stack_number(const struct event *start)
{
	return start->stack || start->user_stack ? start->at.record : 0;
}

static void put_function(struct rows *rows, const struct call *call)
{
	struct vector **at = rows->at;
	const struct name *name;

	if (call->func && (at[AT_FUNC] || at[AT_MODULE])) {
		name = names_get(rows->view.names, call->func);
		vector_put_text(at[AT_FUNC], name->text, name->len);
		if (name->module)
			vector_put_text(at[AT_MODULE], name->module, strlen(name->module));
	}
	if (call->caller && at[AT_CALLER]) {
		name = names_get(rows->view.names, call->caller);
		vector_put_text(at[AT_CALLER], name->text, name->len);
	}
	if (call->args.count && at[AT_ARGS] && rows->view.display->show_args) {
		struct buf *json = rows_json(rows);

		buf_putc(json, '{');
		print_args(&rows->view, call, true);
		buf_putc(json, '}');
		rows_put_json(rows, AT_ARGS);
	}
}

static void put_start(struct rows *rows, const struct event *event, const struct pending_row *row)
{
	const struct call *call = event->call;
	struct vector **at = rows->at;
	int lacks = rows->view.display->lacks;

	if (!call->entry_lost && !(lacks & LACKS_CALL_TIMES))
		vector_put_number(at[AT_TS], call->start.ts);
	if (!(lacks & LACKS_CPUS))
		vector_put_number(at[AT_CPU], call->entry_lost ? event->at.cpu : call->start.cpu);
	if (!is_unknown_tid(event->task->tid)) {
		vector_put_number(at[AT_TID], event->task->tid);
		vector_put_string(at[AT_COMM], event->comm);
	}
	if (event->task->pid || !event->task->tid)
		vector_put_number(at[AT_PID], event->task->pid);
	vector_put_number(at[AT_ID], row->id);
	if (row->stack)
		vector_put_number(at[AT_STACK], row->stack);
	put_function(rows, call);
}

static void put_result(struct rows *rows, const struct event *leave)
{
	const char *error;

	if ((!rows->at[AT_RETVAL] && !rows->at[AT_ERROR]) || leave->exit_lost ||
	    !has_result(&rows->view, leave))
		return;
	struct datum result = result_datum(&rows->view, leave, true, &error);

	if (result.kind != DATUM_NULL)
		vector_put_number(rows->at[AT_RETVAL],
				  result.kind < DATUM_WORD ? result.number : leave->retval);
	vector_put_string(rows->at[AT_ERROR], error);
}

static void put_leave(struct rows *rows, const struct event *leave)
{
	struct pending_row *row = sink_call(rows, leave->task);
	size_t depth = sink_depth(rows, leave->task) - 1;
	uint64_t self = open_calls_leave(&((struct call_rows *)rows)->open, leave, 0);
	struct vector **at = rows->at;

	put_start(rows, leave, row);
	if (call_is_whole(leave) && !(rows->view.display->lacks & LACKS_DURATIONS)) {
		vector_put_number(at[AT_DURATION], MIN(leave->duration, INT64_MAX));
		vector_put_number(at[AT_SELF], self);
	}
	vector_put_number(at[AT_DEPTH], depth);
	if (depth)
		vector_put_number(at[AT_PARENT], row[-1].id);
	vector_put_bool(at[AT_CUT], call_is_cut(leave));
	put_result(rows, leave);
	rows_end(rows);
}

static void on_event(void *self, const struct event *event)
{
	struct call_rows *table = self;

	if (event->kind == EVENT_ENTER) {
		struct pending_row *row = sink_call(self, event->task);

		open_calls_enter(&table->open, event);
		row->id = ++table->count;
		row->stack = stack_number(event);
	} else if (event->kind == EVENT_LEAVE) {
		put_leave(self, event);
	} else if (event->kind == EVENT_FUNCTION) {
		put_start(
			self, event,
			&(struct pending_row){.id = ++table->count, .stack = stack_number(event)});
		vector_put_bool(table->rows.at[AT_CUT], false);
		rows_end(self);
	}
}

static bool start(void *self)
{
	struct call_rows *table = self;

	table->open = (struct open_calls){self, .labeller = &table->rows.view.labeller};
	return true;
}

const struct table_type calls_table = {
	.name = "calls",
	.output = TABLE_OUTPUT(.size = sizeof(struct call_rows),
			       .call_size = sizeof(struct pending_row), .start = start,
			       .event = on_event),
	.columns = columns,
};
