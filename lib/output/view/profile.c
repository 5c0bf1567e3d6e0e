/* The profile view: a row for each function, each caller of one, or each of its slowest calls. */
#include "aggregate/profile.h"

#include "base/suggest.h"
#include "output/view/aggregate.h"
#include "output/view/keys.h"
#include "output/view/single_calls.h"

#define DEFAULT_CALLS 20

struct profile_view {
	struct output output;
	struct profile profile;
	struct keys by;
	const char *sort, *callers_of, *calls_of;
	struct call_choice choice;
	enum profile_column column;
	struct slowest_calls slowest;
};

static bool chooses_calls(const struct profile_view *view)
{
	return view->choice.func || view->choice.caller;
}

static void leave(struct profile_view *view, const struct event *event)
{
	uint32_t by = view->by.names.len ? keys_find(&view->by, &view->output, event) : 0;
	uint64_t self = open_calls_leave(&view->profile.open, event, by);

	if (!view->calls_of || !(call_is_whole(event) || call_is_cut(event)))
		return;
	const struct label *caller = profile_caller(&view->profile, sink_call(view, event->task));

	if (call_choice_has(view->choice,
			    label_of_address(&view->output.labeller, event->call->func), caller))
		single_calls_take(&view->slowest, event, caller, self);
}

static void on_event(void *self, const struct event *event)
{
	struct profile_view *view = self;

	if (event->kind == EVENT_ENTER)
		open_calls_enter(&view->profile.open, event);
	else if (event->kind == EVENT_LEAVE)
		leave(view, event);
}

static void merge(void *self, void *fork)
{
	profile_merge(&((struct profile_view *)self)->profile,
		      &((struct profile_view *)fork)->profile);
}

static bool has_rows(void *self)
{
	return ((struct profile_view *)self)->profile.has_calls;
}

static int check_name(const struct labels *labels, const char *name, struct error *err)
{
	struct suggest near = {.typed = name};

	if (!name)
		return 0;
	vec_each(label, labels) {
		if (label_is(*label, name, false))
			return 0;
		suggest_offer(&near, (*label)->text);
	}
	error_fill(err, ENOENT, STATUS_FAILURE, "the trace has no call of '%s'", name);
	return suggest_hint(&near, err) ? -1 : error_hint(err, "give one name from the profile");
}

static int check(void *self, struct error *err)
{
	const struct profile_view *view = self;
	const struct labels *labels = &view->output.labels;

	if (!view->profile.has_calls && !view->output.interval.has_printed)
		return refuse_without_durations(err);
	if (check_name(labels, view->choice.func, err) < 0 ||
	    check_name(labels, view->choice.caller, err) < 0)
		return -1;
	return keys_check(&view->by, err);
}

static int compare_rows(const void *left, const void *right, void *self)
{
	const struct profile_row *a = left, *b = right;
	const struct profile_view *view = self;

	return profile_row_compare(a, b, view->column) ?: keys_compare(&view->by, a->by, b->by);
}

static int print_row(struct table *table, const struct profile_row *row, bool incomplete)
{
	AUTO(buf) struct buf name = {0};

	label_print(&name, row->label);
	union cell cells[] = {
		{.text = table->format == TABLE_TEXT ? buf_str(&name) : row->label->text},
		[PROFILE_COLUMNS] = {.text = row->label->module},
		{.number = (int64_t)row->cut},
		{.flag = incomplete},
	};

	for (size_t i = PROFILE_COUNT; i < PROFILE_COLUMNS; i++)
		cells[i].number = row->figures[i];
	return table_add(table, cells);
}

static void print_rows(struct profile_view *view, struct profile_rows *rows)
{
	const struct output *output = &view->output;
	const struct column columns[] = {
		{view->callers_of ? "caller" : "func", view->callers_of ? "CALLER" : "FUNCTION",
		 COLUMN_TEXT},
		{"count", "COUNT", COLUMN_NUMBER},
		{"total", "TOTAL", COLUMN_TIME},
		{"self", "SELF", COLUMN_TIME},
		{"avg", "AVG", COLUMN_TIME},
		{"min", "MIN", COLUMN_TIME},
		{"max", "MAX", COLUMN_TIME},
		{"p50", "P50", COLUMN_TIME},
		{"p99", "P99", COLUMN_TIME},
		{"module", NULL, COLUMN_TEXT},
		{"cut", NULL, COLUMN_NUMBER},
		{"incomplete", NULL, COLUMN_FLAG},
		{0},
	};
	struct key_value values[MAX_KEYS] = {0};
	AUTO(table)
	struct table table =
		output_table(output, columns, PROFILE_COLUMNS, &view->by.names, values);

	if (rows->len)
		qsort_r(rows->at, rows->len, sizeof(*rows->at), compare_rows, view);
	for (size_t i = 0; i < rows->len && (!output->top || i < (size_t)output->top); i++) {
		keys_decode(&view->by, rows->at[i].by, values);
		if (print_row(&table, &rows->at[i], output->gaps) < 0)
			return;
	}
	table_finish(&table);
}

static void finish(void *self)
{
	struct profile_view *view = self;
	AUTO(profile_rows) struct profile_rows rows = {0};

	if (chooses_calls(view))
		profile_rows_choose(&rows, &view->profile, view->choice);
	else
		profile_rows_get(&rows, &view->profile);
	if (view->calls_of)
		single_calls_print(&view->slowest, &view->output);
	else
		print_rows(view, &rows);
	if (view->output.format == TABLE_TEXT)
		print_caveats(view->output.out, view->output.gaps, view->calls_of ? 0 : rows.cut);
}

static void reset(void *self)
{
	struct profile_view *view = self;

	profile_reset(&view->profile);
	keys_reset(&view->by);
	slowest_calls_release(&view->slowest);
}

static void release(void *self)
{
	struct profile_view *view = self;

	profile_release(&view->profile);
	keys_release(&view->by);
	slowest_calls_release(&view->slowest);
}

static void explain(void *self)
{
	keys_explain(&((struct profile_view *)self)->by, ((struct stage *)self)->pipeline->say);
}

static int check_options(const struct profile_view *view, struct error *err)
{
	const char *clash = view->by.names.len && chooses_calls(view) ? "--by"
			    : view->calls_of && view->callers_of      ? "--callers-of"
			    : view->calls_of && view->sort	      ? "--sort"
								      : NULL;

	if (!clash)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "%s cannot be used with %s", clash,
		   view->calls_of     ? "--calls-of"
		   : view->callers_of ? "--callers-of"
				      : "--called-by");
	return error_hint(err, "leave out one or the other");
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct profile_view *view = self;
	int column = word_find(profile_column_words, view->sort ?: "total", "value", err);

	if (column < 0)
		return error_prefix(err, "--sort");
	view->column = (enum profile_column)column;
	view->choice.func = view->calls_of ?: view->callers_of;
	view->slowest.limit = (size_t)view->output.top ?: DEFAULT_CALLS;
	profile_init(&view->profile, self, &view->output.labeller, chooses_calls(view));
	if (check_options(view, err) < 0 || need_durations(self, spec, err) < 0)
		return -1;
	keys_prepare(&view->by, spec);
	view->output.forks = !view->by.names.len && !chooses_calls(view);
	return 0;
}

#define OPT_FUNCTION(name, member, help)                                                \
	OPT_MEMBER(0, name, "FUNC", option_set_text, struct profile_view, member, help, \
		   .complete = COMPLETE_TRACED_FUNCTION)

static const struct option_spec options[] = {
	OPT_MEMBER('s', "sort", "KEY", option_set_text, struct profile_view, sort,
		   "profile: total, self, count, avg, min, max, p50, p99 or func",
		   .complete = COMPLETE_WORDS, .words = profile_column_words),
	OPT_FUNCTION("callers-of", callers_of, "profile: a row for each caller of this function"),
	OPT_FUNCTION("calls-of", calls_of, "profile: its single calls, slowest first"),
	OPT_FUNCTION("called-by", choice.caller, "profile: only the calls that it makes itself"),
	OPT_BY(struct profile_view, by),
	OPT_TOP,
	OPT_INTERVAL,
	OPT_END(),
};

const struct output_type profile_output = {
	.stage = {.size = sizeof(struct profile_view),
		  .call_size = sizeof(struct open_call),
		  .options = options,
		  .event = on_event,
		  .check = check,
		  .explain = explain,
		  .release = release},
	.name = "profile",
	.help = "calls and time for each function",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.prepare = prepare,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
	.merge = merge,
};
