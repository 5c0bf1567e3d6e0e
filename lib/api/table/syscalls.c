/* The table `syscalls`: a row for each system call of `kft trace`, as it ends. */
#include "api/table/rows.h"
#include "base/errnos.h"
#include "event/unknown.h"
#include "syscall/print.h"

enum {
	AT_PID = AT_OWN,
	AT_NAME,
	AT_NR,
	AT_DURATION,
	AT_ARGS,
	AT_FILES,
	AT_RET,
	AT_ERRNO,
	AT_CUT,
	AT_STACK,
};

static const struct table_column columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_PID, "pid", INT32),
	TABLE_COLUMN(AT_NAME, "name", TEXT),
	TABLE_COLUMN(AT_NR, "nr", INT32),
	TABLE_COLUMN(AT_DURATION, "duration", INT64),
	TABLE_COLUMN(AT_ARGS, "args", TEXT),
	TABLE_COLUMN(AT_FILES, "files", TEXT),
	TABLE_COLUMN(AT_RET, "ret", INT64),
	TABLE_COLUMN(AT_ERRNO, "errno", TEXT),
	TABLE_COLUMN(AT_CUT, "cut", BOOL),
	TABLE_COLUMN(AT_STACK, "stack", INT64),
	{0},
};

struct syscall_rows {
	struct rows rows;
	struct object_members members;
};

/* Without its nested values, a call's description prints only the files, and only if it has any. */
static void put_files(struct syscall_rows *table, const struct syscall *call)
{
	struct object object = {rows_json(&table->rows), &table->members, .skips_nested = true};

	table->members.len = 0;
	syscall_describe(&object, call);
	if (object.out->len)
		rows_put_json(&table->rows, AT_FILES);
}

static void on_event(void *self, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct rows *rows = self;
	struct vector **at = rows->at;
	struct shown_event shown;

	if (!call || !trace_json_shows(self, event, &shown))
		return;
	rows_put_event(rows, &shown);
	if (shown.has_pid)
		vector_put_number(at[AT_PID], shown.pid);
	vector_put_string(at[AT_NAME], call->signature->name);
	if (!is_stand_in_syscall(call->nr))
		vector_put_number(at[AT_NR], call->nr);
	if (syscall_has_duration(call))
		vector_put_number(at[AT_DURATION], MIN(call->duration, INT64_MAX));
	if (at[AT_ARGS]) {
		syscall_json_args(rows_json(rows), call);
		rows_put_json(rows, AT_ARGS);
	}
	if (at[AT_FILES])
		put_files(self, call);
	if (call->state == SYSCALL_RETURNED)
		vector_put_number(at[AT_RET], call->ret);
	vector_put_string(at[AT_ERRNO], errno_name(syscall_error(call)));
	vector_put_bool(at[AT_CUT], call->state == SYSCALL_CUT || call->start_unknown);
	put_stack_number(at[AT_STACK], &shown);
	rows_end(rows);
}

const struct table_type syscalls_table = {
	.name = "syscalls",
	.output = TABLE_OUTPUT(.size = sizeof(struct syscall_rows), .event = on_event),
	.output.wants_syscalls = true,
	.columns = columns,
};
