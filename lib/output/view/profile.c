/* The profile view: a row for each function. */
#include "aggregate/log_histogram.h"
#include "output/view/aggregate.h"
#include "output/view/keys.h"

/* The columns, in order. */
enum profile_key {
	PROFILE_FUNC,
	PROFILE_COUNT,
	PROFILE_TOTAL,
	PROFILE_SELF,
	PROFILE_AVG,
	PROFILE_MIN,
	PROFILE_MAX,
	PROFILE_P50,
	PROFILE_P99,
};

static const struct word sort_words[] = {
	{"func", NULL}, {"count", NULL}, {"total", NULL}, {"self", NULL}, {"avg", NULL},
	{"min", NULL},	{"max", NULL},	 {"p50", NULL},	  {"p99", NULL},  {0},
};

#define TEXT_COLUMNS (PROFILE_P99 + 1)

struct function {
	const struct label *label;
	uint32_t by;
	uint64_t total, self, cut;
	uint64_t open; /* in all tasks together */
	struct log_histogram durations;
};

/* Few of a histogram's counts are in the cache. Added in batches, their misses overlap. */
struct duration_batch {
	size_t len;
	struct {
		struct log_histogram *histogram;
		uint64_t ns;
	} at[256];
};

struct profile {
	struct output output;
	struct map functions; /* by their keys' numbers and their labels' ids */
	struct {
		VEC(struct function *);
	} by_label; /* a cache of those that have no keys */
	struct open_calls open;
	struct keys by;
	bool has_calls; /* since the last reset */
	struct duration_batch batch;
	const char *sort;
	enum profile_key key;
};

static struct function *function_of(struct profile *profile, const struct label *label, uint32_t by)
{
	uint64_t id = (uint64_t)by << 32 | label->id;
	struct function *function = map_get(&profile->functions, id);

	if (!function) {
		function = mem_zalloc(sizeof(*function));
		function->label = label;
		function->by = by;
		map_put(&profile->functions, id, function);
	}
	return function;
}

static void add_batch(struct duration_batch *batch)
{
	for (size_t i = 0; i < batch->len; i++)
		__builtin_prefetch(log_histogram_step(batch->at[i].histogram, batch->at[i].ns), 1);
	for (size_t i = 0; i < batch->len; i++)
		log_histogram_add(batch->at[i].histogram, batch->at[i].ns);
	batch->len = 0;
}

static void add_duration(struct duration_batch *batch, struct function *function, uint64_t ns)
{
	batch->at[batch->len].histogram = &function->durations;
	batch->at[batch->len].ns = MIN(ns, INT64_MAX);
	if (++batch->len == ARRAY_SIZE(batch->at))
		add_batch(batch);
}

static void count_entry(void *self, struct open_call *call, const struct open_call *caller)
{
	struct profile *profile = self;

	(void)caller;
	while (profile->by_label.len <= call->label->id)
		vec_push(&profile->by_label, NULL);
	struct function **function = &profile->by_label.at[call->label->id];

	call->tally = *function = *function ?: function_of(profile, call->label, 0);
	(*function)->open++;
}

/* Recursion counts once. A call's `inner` is what its function's total has got from under it. */
static void tell_outer_call(struct profile *profile, struct open_call *call, uint64_t counted)
{
	for (struct open_call *outer = call; (outer = open_call_caller(&profile->open, outer));) {
		if (outer->tally == call->tally) {
			outer->inner = sum_of(outer->inner, counted);
			return;
		}
	}
}

static void count_exit(void *self, struct open_call *call, const struct ended_call *ended)
{
	struct profile *profile = self;
	struct function *entered = call->tally;
	struct function *row = ended->by ? function_of(profile, call->label, ended->by) : entered;

	profile->has_calls = true;
	row->total = sum_of(row->total, ended->total - MIN(call->inner, ended->total));
	row->self = sum_of(row->self, ended->self);
	if (ended->is_whole)
		add_duration(&profile->batch, row, ended->duration);
	if (ended->is_cut)
		function_of(profile, ended->label, ended->by)->cut++;
	if (--entered->open)
		tell_outer_call(profile, call, ended->total);
}

static bool start(void *self)
{
	static const struct call_counter counter = {count_entry, count_exit};
	struct profile *profile = self;

	profile->open =
		(struct open_calls){self, &profile->output.labeller, &counter, .aggregate = self};
	return true;
}

static void on_event(void *self, const struct event *event)
{
	struct profile *profile = self;

	if (event->kind == EVENT_ENTER)
		open_calls_enter(&profile->open, event);
	else if (event->kind == EVENT_LEAVE)
		open_calls_leave(&profile->open, event,
				 profile->by.names.len ? keys_find(&profile->by, self, event) : 0);
}

static void merge(void *self, void *fork)
{
	struct profile *profile = self, *other = fork;

	add_batch(&other->batch);
	profile->has_calls |= other->has_calls;
	map_each(slot, &other->functions) {
		const struct function *from = slot->value;
		struct function *to =
			function_of(profile, labels_adopt(&profile->output.labels, from->label), 0);

		to->total = sum_of(to->total, from->total);
		to->self = sum_of(to->self, from->self);
		to->cut += from->cut;
		log_histogram_merge(&to->durations, &from->durations);
	}
}

static bool has_rows(void *self)
{
	return ((struct profile *)self)->has_calls;
}

static int check(void *self, struct error *err)
{
	const struct profile *profile = self;

	if (profile->has_calls || profile->output.interval.has_printed)
		return keys_check(&profile->by, err);
	return refuse_without_durations(err);
}

struct row {
	const struct function *function;
	int64_t figures[TEXT_COLUMNS];
	int64_t key;
};

static struct row row_of(const struct function *function, enum profile_key sort)
{
	const struct log_histogram *durations = &function->durations;
	bool any = durations->count;
	struct row row = {
		.function = function,
		.figures = {[PROFILE_COUNT] = (int64_t)durations->count,
			    [PROFILE_TOTAL] = (int64_t)function->total,
			    [PROFILE_SELF] = (int64_t)function->self,
			    [PROFILE_AVG] =
				    any ? (int64_t)log_histogram_average(durations) : NO_NUMBER,
			    [PROFILE_MIN] = any ? (int64_t)durations->min : NO_NUMBER,
			    [PROFILE_MAX] = any ? (int64_t)durations->max : NO_NUMBER,
			    [PROFILE_P50] = any ? (int64_t)log_histogram_percentile(durations, 50)
						: NO_NUMBER,
			    [PROFILE_P99] = any ? (int64_t)log_histogram_percentile(durations, 99)
						: NO_NUMBER},
	};

	row.key = row.figures[sort];
	return row;
}

static int compare_rows(const void *a, const void *b, void *keys)
{
	const struct row *x = a, *y = b;

	if (x->key != y->key)
		return x->key < y->key ? 1 : -1;
	return label_compare(x->function->label, y->function->label)
		       ?: keys_compare(keys, x->function->by, y->function->by);
}

static const struct column columns[] = {
	{"func", "FUNCTION", COLUMN_TEXT},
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

static int print_row(struct table *table, const struct row *row, bool incomplete)
{
	const struct label *label = row->function->label;
	AUTO(buf) struct buf name = {0};

	label_print(&name, label);
	union cell cells[ARRAY_SIZE(columns)] = {
		{.text = table->format == TABLE_TEXT ? buf_str(&name) : label->text},
		[TEXT_COLUMNS] = {.text = label->module},
		{.number = (int64_t)row->function->cut},
		{.flag = incomplete},
	};

	for (size_t i = PROFILE_COUNT; i < TEXT_COLUMNS; i++)
		cells[i].number = row->figures[i];
	return table_add(table, cells);
}

static void finish(void *self)
{
	const struct output *output = self;
	struct profile *profile = self;
	const struct map *functions = &profile->functions;
	struct key_value values[MAX_KEYS] = {0};
	AUTO(table)
	struct table table =
		output_table(output, columns, TEXT_COLUMNS, &profile->by.names, values);
	AUTO(mem) struct row *rows = mem_zalloc(functions->len * sizeof(*rows));
	size_t count = 0;
	uint64_t cut = 0;

	add_batch(&profile->batch);
	map_each(slot, functions) {
		const struct function *function = slot->value;

		cut += function->cut;
		if (function->label->kind != LABEL_GAP &&
		    (function->durations.count || function->cut))
			rows[count++] = row_of(function, profile->key);
	}
	qsort_r(rows, count, sizeof(*rows), compare_rows, &profile->by);
	for (size_t i = 0; i < count && (!output->top || i < (size_t)output->top); i++) {
		keys_decode(&profile->by, rows[i].function->by, values);
		if (print_row(&table, &rows[i], output->gaps) < 0)
			return;
	}
	table_finish(&table);
	if (output->format == TABLE_TEXT)
		print_caveats(table.out, output->gaps, cut);
}

/* The open calls point at their functions, so those stay. */
static void reset(void *self)
{
	struct profile *profile = self;

	map_each(slot, &profile->functions) {
		struct function *function = slot->value;

		log_histogram_release(&function->durations);
		*function =
			(struct function){function->label, function->by, .open = function->open};
	}
	keys_reset(&profile->by);
	profile->batch.len = 0;
	profile->has_calls = false;
}

static void release(void *self)
{
	struct profile *profile = self;

	reset(profile);
	map_release_values(&profile->functions);
	vec_free(&profile->by_label);
	open_calls_release(&profile->open);
	keys_release(&profile->by);
}

static void explain(void *self)
{
	keys_explain(&((struct profile *)self)->by, ((struct stage *)self)->pipeline->say);
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct profile *profile = self;
	int key = word_find(sort_words, profile->sort ?: "total", "value", err);

	if (key < 0)
		return error_prefix(err, "--sort");
	profile->key = (enum profile_key)key;
	if (need_durations(self, spec, err) < 0)
		return -1;
	keys_prepare(&profile->by, spec);
	profile->output.forks = !profile->by.names.len;
	return 0;
}

static const struct option_spec options[] = {
	OPT_MEMBER('s', "sort", "KEY", option_set_text, struct profile, sort,
		   "profile: total, self, count, avg, min, max, p50, p99 or func",
		   .complete = COMPLETE_WORDS, .words = sort_words),
	OPT_BY(struct profile, by),
	OPT_TOP,
	OPT_INTERVAL,
	OPT_END(),
};

const struct output_type profile_output = {
	.stage = {.size = sizeof(struct profile),
		  .call_size = sizeof(struct open_call),
		  .options = options,
		  .start = start,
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
