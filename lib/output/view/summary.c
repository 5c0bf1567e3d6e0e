/* The summary view: what was traced and when, and its events counted by kind and by task. */
#include <inttypes.h>

#include "base/escape.h"
#include "event/unknown.h"
#include "output/view/aggregate.h"
#include "output/view/columns.h"

#define KEY_WIDTH 10

struct count {
	const struct label *label;
	int tid; /* of a task */
	uint64_t birth;
	uint64_t events;
};

struct counts {
	VEC(struct count);
};

struct summary {
	struct output output;
	const struct label *call_labels[EVENT_LEAVE + 1];
	struct map by_event, by_task;
	struct counts earlier; /* of tasks whose id and name another has had since */
	struct count *recent;  /* of `by_task` */
	char recent_comm[COMM_SIZE];
	uint64_t events, cut;
	uint64_t events_before, lost_before; /* in earlier intervals */
	struct event_header first, last;
};

static bool start(void *self)
{
	struct summary *summary = self;
	static const char *const names[] = {[EVENT_FUNCTION] = "ftrace:function",
					    [EVENT_ENTER] = "ftrace:funcgraph_entry",
					    [EVENT_LEAVE] = "ftrace:funcgraph_exit"};

	for (size_t kind = EVENT_FUNCTION; kind < ARRAY_SIZE(names); kind++)
		summary->call_labels[kind] =
			labels_get(&summary->output.labels, LABEL_EVENT, names[kind], NULL);
	return true;
}

static struct count *count_of(struct map *map, const struct label *label, int tid)
{
	uint64_t key = (uint64_t)label->id << 32 | (uint32_t)tid;
	struct count *count = map_get(map, key);

	if (!count) {
		count = mem_zalloc(sizeof(*count));
		*count = (struct count){.label = label, .tid = tid};
		map_put(map, key, count);
	}
	return count;
}

static void count_task(struct summary *summary, const struct event *event)
{
	const struct task *task = event->task;

	if (!summary->recent || summary->recent->tid != task->tid ||
	    memcmp(summary->recent_comm, event->comm, COMM_SIZE) != 0) {
		memcpy(summary->recent_comm, event->comm, COMM_SIZE);
		summary->recent =
			count_of(&summary->by_task, label_of_task(&summary->output.labeller, event),
				 task->tid);
	}
	if (summary->recent->birth != task->birth) {
		if (summary->recent->events)
			vec_push(&summary->earlier, *summary->recent);
		summary->recent->birth = task->birth;
		summary->recent->events = 0;
	}
	summary->recent->events++;
}

static void on_event(void *self, const struct event *event)
{
	struct summary *summary = self;

	summary->cut += event->kind == EVENT_LEAVE && call_is_cut(event);
	/* What stands in for an end that was not seen is no event. */
	if (event->kind > EVENT_LEAVE || event->exit_lost ||
	    (event->kind == EVENT_ENTER && event->call->entry_lost))
		return;
	const struct label *label = event->kind == EVENT_PLAIN
					    ? label_of_event(&summary->output.labeller, event)
					    : summary->call_labels[event->kind];

	count_of(&summary->by_event, label, 0)->events++;
	count_task(summary, event);
	if (!summary->events++ || event->at.ts < summary->first.ts)
		summary->first = event->at;
	if (event->at.ts >= summary->last.ts)
		summary->last = event->at;
}

static int compare_counts(const void *a, const void *b)
{
	const struct count *x = a, *y = b;

	if (x->events != y->events)
		return descending(x->events, y->events);
	return label_compare(x->label, y->label) ?: descending(y->tid, x->tid);
}

static void counts_release(struct counts *counts)
{
	vec_free(counts);
}

static struct counts sorted(const struct map *map, const struct counts *more, int top)
{
	struct counts counts = {0};

	vec_each(count, more)
		vec_push(&counts, *count);
	map_each(slot, map)
		vec_push(&counts, *(struct count *)slot->value);
	vec_sort(&counts, compare_counts);
	if (top)
		counts.len = MIN(counts.len, (size_t)top);
	return counts;
}

/* A text or a number; or neither, where it is not known. */
struct fact {
	const char *key;
	const char *text;
	int64_t number;
};

enum {
	FACT_COMMAND,
	FACT_KERNEL,
	FACT_FIRST,
	FACT_LAST,
	FACT_DURATION,
	FACT_EVENTS,
	FACT_LOST,
	FACT_CUT,
	FACT_COUNT
};

struct sheet {
	struct fact facts[FACT_COUNT];
	struct counts events, tasks;
	const char *gaps;
};

static void print_counts_json(struct buf *out, const char *key, const struct counts *counts)
{
	buf_printf(out, ",\"%s\":[", key);
	vec_each(count, counts) {
		buf_puts(out, count == counts->at ? "{" : ",{");
		if (count->label->kind == LABEL_TASK && is_unknown_tid(count->tid))
			buf_puts(out, "\"tid\":null,\"comm\":");
		else if (count->label->kind == LABEL_TASK)
			buf_printf(out, "\"tid\":%d,\"comm\":", count->tid);
		else
			buf_puts(out, "\"event\":");
		escape_json_str(out, count->label->text);
		buf_printf(out, ",\"count\":%" PRIu64 "}", count->events);
	}
	buf_putc(out, ']');
}

static void print_json(const struct output *output, const struct sheet *sheet)
{
	struct buf *out = &output->out->buf;

	buf_putc(out, '{');
	if (output->interval.length)
		buf_printf(out, "\"interval\":%" PRIu64 ",", output->interval.start);
	for (const struct fact *fact = sheet->facts; fact < sheet->facts + FACT_COUNT; fact++) {
		buf_printf(out, "%s\"%s\":", fact == sheet->facts ? "" : ",", fact->key);
		if (fact->text)
			escape_json_str(out, fact->text);
		else if (fact->number == NO_NUMBER)
			buf_puts(out, "null");
		else
			buf_i64(out, fact->number);
	}
	buf_printf(out, ",\"incomplete\":%s", sheet->gaps ? "true" : "false");
	print_counts_json(out, "by_event", &sheet->events);
	print_counts_json(out, "by_task", &sheet->tasks);
	buf_puts(out, "}\n");
}

static void add_csv_row(struct table *table, const char *kind, const char *name, int64_t tid,
			int64_t value)
{
	table_add(
		table,
		(union cell[]){{.text = kind}, {.text = name}, {.number = tid}, {.number = value}});
}

static void print_csv(const struct output *output, const struct sheet *sheet)
{
	static const struct column columns[] = {{"kind", NULL, COLUMN_TEXT},
						{"name", NULL, COLUMN_TEXT},
						{"tid", NULL, COLUMN_NUMBER},
						{"value", NULL, COLUMN_NUMBER},
						{0}};
	AUTO(table) struct table table = output_table(output, columns, 0, NULL, NULL);

	for (const struct fact *fact = sheet->facts; fact < sheet->facts + FACT_COUNT; fact++)
		add_csv_row(&table, fact->key, fact->text, NO_NUMBER, fact->number);
	add_csv_row(&table, "incomplete", sheet->gaps, NO_NUMBER, sheet->gaps != NULL);
	vec_each(count, &sheet->events)
		add_csv_row(&table, "event", count->label->text, NO_NUMBER, (int64_t)count->events);
	vec_each(count, &sheet->tasks)
		add_csv_row(&table, "task", count->label->text,
			    is_unknown_tid(count->tid) ? NO_NUMBER : count->tid,
			    (int64_t)count->events);
}

static void print_counts(struct writer *out, const char *title, const struct counts *counts)
{
	const struct column columns[] = {
		{"count", "COUNT", COLUMN_NUMBER}, {"name", title, COLUMN_TEXT}, {0}};
	AUTO(table) struct table table = {.columns = columns, .out = out};

	if (!counts->len)
		return;
	vec_each(count, counts) {
		AUTO(mem)
		char *task = is_unknown_tid(count->tid)
				     ? str_format("%s-?", count->label->text)
				     : str_format("%s-%d", count->label->text, count->tid);
		const char *name = count->label->kind == LABEL_TASK ? task : count->label->text;

		table_add(&table,
			  (union cell[]){{.number = (int64_t)count->events}, {.text = name}});
	}
	buf_putc(&out->buf, '\n');
	table_finish(&table);
}

static void print_text(const struct summary *summary, const struct sheet *sheet)
{
	struct writer *out = summary->output.out;

	for (size_t i = 0; i < FACT_COUNT; i++) {
		const struct fact *fact = &sheet->facts[i];
		AUTO(buf) struct buf value = {0};

		if (fact->text)
			escape_text_str(&value, fact->text);
		else if (fact->number == NO_NUMBER)
			continue;
		else if (i == FACT_FIRST || i == FACT_LAST)
			column_timestamp(&value,
					 i == FACT_FIRST ? &summary->first : &summary->last);
		else
			(i == FACT_DURATION ? buf_duration : buf_i64)(&value, fact->number);
		buf_printf(&out->buf, "%-*s%s\n", KEY_WIDTH, fact->key, str_trim(buf_str(&value)));
	}
	print_counts(out, "EVENT", &sheet->events);
	print_counts(out, "TASK", &sheet->tasks);
	print_caveats(out, sheet->gaps, 0);
}

static bool counts_ticks(const struct event_header *at)
{
	return at->instance && at->instance->counts_ticks;
}

static uint64_t count_lost(const struct summary *summary)
{
	return output_model(summary)->lost - summary->lost_before;
}

static void finish(void *self)
{
	const struct output *output = self;
	const struct summary *summary = self;
	int64_t first = (int64_t)MIN(summary->first.ts, INT64_MAX);
	int64_t last = (int64_t)MIN(summary->last.ts, INT64_MAX);
	bool any = summary->events && !(output->display->lacks & LACKS_CALL_TIMES);
	bool is_timed = any && !counts_ticks(&summary->first) && !counts_ticks(&summary->last);
	AUTO(counts)
	struct counts events = sorted(&summary->by_event, &(struct counts){0}, output->top);
	AUTO(counts)
	struct counts tasks = sorted(&summary->by_task, &summary->earlier, output->top);
	const struct sheet sheet = {
		{[FACT_COMMAND] = {"command", output_source(output)->metadata->command, NO_NUMBER},
		 [FACT_KERNEL] = {"kernel", output_source(output)->metadata->kernel, NO_NUMBER},
		 [FACT_FIRST] = {"first", NULL, any ? first : NO_NUMBER},
		 [FACT_LAST] = {"last", NULL, any ? last : NO_NUMBER},
		 [FACT_DURATION] = {"duration", NULL, is_timed ? last - first : NO_NUMBER},
		 [FACT_EVENTS] = {"events", NULL, (int64_t)summary->events},
		 [FACT_LOST] = {"lost", NULL, (int64_t)MIN(count_lost(summary), INT64_MAX)},
		 [FACT_CUT] = {"cut", NULL, (int64_t)summary->cut}},
		events,
		tasks,
		output->gaps,
	};

	if (output->format == TABLE_JSON)
		print_json(output, &sheet);
	else if (output->format == TABLE_CSV)
		print_csv(output, &sheet);
	else
		print_text(summary, &sheet);
}

/* `kft record` and `report --header` count what the file holds. */
static void explain(void *self)
{
	const struct summary *summary = self;
	const struct pipeline *pipeline = summary->output.stage.pipeline;
	uint64_t recorded = pipeline->source->metadata->events;
	uint64_t counted = summary->events_before + summary->events;

	if (recorded && recorded != counted && !stages_filter(pipeline->spec))
		pipeline->say(DIAG_NOTE,
			      "the summary counts the %" PRIu64
			      " events that 'kft report' shows; %s holds %" PRIu64 " in all",
			      counted, pipeline->source->name, recorded);
}

static void release(void *self)
{
	map_release_values(&((struct summary *)self)->by_event);
	map_release_values(&((struct summary *)self)->by_task);
	counts_release(&((struct summary *)self)->earlier);
}

static bool has_rows(void *self)
{
	const struct summary *summary = self;

	return summary->events || summary->cut || count_lost(summary);
}

static void reset(void *self)
{
	struct summary *summary = self;

	release(summary);
	summary->recent = NULL;
	summary->events_before += summary->events;
	summary->lost_before = output_model(summary)->lost;
	summary->events = summary->cut = 0;
	summary->last = (struct event_header){0};
}

const struct output_type summary_output = {
	.stage = {.size = sizeof(struct summary),
		  .options = (const struct option_spec[]){OPT_TOP, OPT_INTERVAL, OPT_END()},
		  .start = start,
		  .event = on_event,
		  .explain = explain,
		  .release = release},
	.name = "summary",
	.help = "what was traced, and counts by event and task",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
};
