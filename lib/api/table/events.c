/* The table `events`: a row for each line of `kft report --json`. */
#include "api/table/rows.h"

enum {
	AT_PID = AT_OWN,
	AT_EVENT,
	AT_FIELDS,
	AT_STACK,
};

static const struct table_column columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_PID, "pid", INT32),
	TABLE_COLUMN(AT_EVENT, "event", TEXT),
	TABLE_COLUMN(AT_FIELDS, "fields", TEXT),
	TABLE_COLUMN(AT_STACK, "stack", INT64),
	{0},
};

static void put_name(struct rows *rows, const struct event *event)
{
	const char *fixed = trace_json_fixed_name(event);
	struct buf *name = rows_json(rows);

	if (fixed) {
		buf_puts(name, fixed);
	} else {
		buf_puts(name, event->task_event ? OWN_SYSTEM : event->payload.format->system);
		buf_putc(name, ':');
		buf_puts(name, event->task_event ?: event->payload.format->name);
	}
	vector_put_bytes(rows->at[AT_EVENT], name->data, name->len);
}

static void put_fields(struct rows *rows, const struct shown_event *shown)
{
	struct buf *json = rows_json(rows);

	if (trace_json_fixed_name(shown->event)) {
		buf_putc(json, '{');
		trace_json_describe(&rows->view, shown, &(struct object){.out = json});
		buf_putc(json, '}');
	} else {
		payload_json(json, &shown->event->payload, &rows->view.names->source.symbols);
	}
	rows_put_json(rows, AT_FIELDS);
}

static void on_event(void *self, const struct event *event)
{
	struct rows *rows = self;
	struct shown_event shown;

	if (!trace_json_shows(self, event, &shown))
		return;
	rows_put_event(rows, &shown);
	if (shown.has_pid)
		vector_put_number(rows->at[AT_PID], shown.pid);
	if (rows->at[AT_EVENT])
		put_name(rows, event);
	if (rows->at[AT_FIELDS])
		put_fields(rows, &shown);
	put_stack_number(rows->at[AT_STACK], &shown);
	rows_end(rows);
}

const struct table_type events_table = {
	.name = "events",
	.output = TABLE_OUTPUT(.size = sizeof(struct rows), .event = on_event),
	.columns = columns,
};
