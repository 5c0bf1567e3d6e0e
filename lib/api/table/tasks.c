/* The table `tasks`: a row for each task that has an event. An id that is used again has two. */
#include "api/table/rows.h"
#include "event/unknown.h"

enum {
	AT_PID = AT_OWN,
	AT_CGROUP,
	AT_LAST_TS,
	AT_EVENTS,
};

static const struct table_column columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_PID, "pid", INT32),
	TABLE_COLUMN(AT_CGROUP, "cgroup", TEXT),
	TABLE_COLUMN(AT_LAST_TS, "last_ts", INT64),
	TABLE_COLUMN(AT_EVENTS, "events", INT64),
	{0},
};

struct task_row {
	uint64_t first, last, events;
	int cpu, tid, pid; /* `pid` is -1 if it is not known */
	char comm[COMM_SIZE];
	const char *cgroup;
};

struct task_rows {
	struct rows rows;
	VEC(struct task_row);
};

static void on_event(void *self, const struct event *event)
{
	struct task_rows *table = self;
	struct shown_event shown;

	if (!event->task || !trace_json_shows(self, event, &shown))
		return;
	size_t *number = sink_task(self, event->task);

	if (!*number) {
		vec_push(table, (struct task_row){.first = UINT64_MAX});
		*number = table->len;
	}
	struct task_row *row = &table->at[*number - 1];

	row->first = MIN(row->first, shown.at->ts);
	row->last = MAX(row->last, shown.at->ts);
	row->events++;
	row->cpu = shown.at->cpu;
	row->tid = shown.tid;
	row->pid = shown.has_pid ? shown.pid : -1;
	row->cgroup = event->task->cgroup;
	memcpy(row->comm, event->comm, COMM_SIZE);
}

static void end(void *self, const char *gaps)
{
	struct task_rows *table = self;
	struct vector **at = table->rows.at;
	int lacks = table->rows.view.display->lacks;

	(void)gaps;
	vec_each(row, table) {
		if (is_unknown_tid(row->tid))
			continue;
		if (!(lacks & LACKS_CALL_TIMES)) {
			vector_put_number(at[AT_TS], row->first);
			vector_put_number(at[AT_LAST_TS], row->last);
		}
		if (!(lacks & LACKS_CPUS))
			vector_put_number(at[AT_CPU], row->cpu);
		vector_put_number(at[AT_TID], row->tid);
		vector_put_string(at[AT_COMM], row->comm);
		if (row->pid >= 0)
			vector_put_number(at[AT_PID], row->pid);
		vector_put_string(at[AT_CGROUP], row->cgroup);
		vector_put_number(at[AT_EVENTS], row->events);
		rows_end(self);
	}
}

const struct table_type tasks_table = {
	.name = "tasks",
	.output = TABLE_OUTPUT(.size = sizeof(struct task_rows), .task_size = sizeof(size_t),
			       .event = on_event),
	.columns = columns,
	.end = end,
};
