/* The count view: how many events or calls there were, for each value of some keys. */
#include "event/syscall.h"
#include "output/view/aggregate.h"
#include "output/view/keys.h"

struct tally {
	uint32_t key;
	uint64_t count;
	int64_t sum;
};

struct count {
	struct output output;
	struct keys by, sum;
	bool by_name;		    /* there is no --by, so the keys are event and func */
	bool has_events, has_calls; /* so far */
	bool sums_text;
	struct {
		VEC(struct tally);
	} tallies; /* by the keys' number */
	struct tally rest;
};

static void add_to_sum(struct count *view, struct tally *tally, struct datum value)
{
	int64_t number =
		(int64_t)(value.kind == DATUM_SIGNED ? value.number : MIN(value.number, INT64_MAX));

	if (value.kind == DATUM_TEXT || value.kind == DATUM_WORD)
		view->sums_text = true;
	else if (__builtin_add_overflow(tally->sum, number, &tally->sum))
		tally->sum = number < 0 ? -INT64_MAX : INT64_MAX;
}

static void on_event(void *self, const struct event *event)
{
	struct count *view = self;

	if (!is_counted(self, event))
		return;
	uint32_t key = keys_find(&view->by, self, event);

	if (key == view->tallies.len)
		vec_push(&view->tallies, (struct tally){.key = key});
	struct tally *tally = key == KEYS_REST ? &view->rest : &view->tallies.at[key];

	*(event->call || event->syscall ? &view->has_calls : &view->has_events) = true;
	tally->count += event->tally ? event->tally->count : 1;
	if (view->sum.names.len)
		add_to_sum(view, tally, keys_amount(&view->sum, self, event));
}

static bool has_rows(void *self)
{
	const struct count *view = self;

	return view->tallies.len && !view->sums_text;
}

static int check(void *self, struct error *err)
{
	const struct count *view = self;

	if (!view->has_events && !view->has_calls)
		return error_set(err, ENODATA, "the trace has no events or calls to count");
	if ((!view->by_name && keys_check(&view->by, err) < 0) || keys_check(&view->sum, err) < 0)
		return -1;
	if (!view->sums_text)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "--sum: '%s' is not a number", view->sum.names.at[0]);
	return error_hint(err, "give it to --by for a row for each value");
}

static int largest_first(const void *left, const void *right, void *keys)
{
	const struct tally *a = left, *b = right;

	if (a->sum != b->sum)
		return a->sum < b->sum ? 1 : -1;
	return descending(a->count, b->count) ?: keys_compare(keys, a->key, b->key);
}

static void finish(void *self)
{
	struct count *view = self;
	const struct output *output = self;
	bool sums = view->sum.names.len,
	     sums_time = sums && str_eq(view->sum.names.at[0], "duration");
	struct column columns[] = {{"count", "COUNT", COLUMN_NUMBER},
				   {"sum", "SUM", sums_time ? COLUMN_TIME : COLUMN_NUMBER},
				   {"incomplete", NULL, COLUMN_FLAG},
				   {0}};
	struct key_value values[MAX_KEYS] = {0};
	/* A column that no row fills is left out, but CSV keeps one header for all intervals. */
	bool trims = view->by_name && output->format != TABLE_CSV;
	size_t first = trims && !view->has_events, unused = trims && !view->has_calls;
	const struct strings names = {view->by.names.at + first,
				      view->by.names.len - first - unused, 0};
	AUTO(table)
	struct table table = output_table(output, columns, 1 + sums, &names, values + first);

	if (!sums)
		memmove(columns + 1, columns + 2, 2 * sizeof(*columns));
	if (view->rest.count)
		vec_push(&view->tallies, view->rest);
	qsort_r(view->tallies.at, view->tallies.len, sizeof(struct tally), largest_first,
		&view->by);
	for (size_t i = 0; i < view->tallies.len && (!output->top || i < (size_t)output->top);
	     i++) {
		const struct tally *tally = &view->tallies.at[i];
		union cell cells[3] = {{.number = (int64_t)tally->count}, {.number = tally->sum}};

		cells[1 + sums].flag = output->gaps;
		keys_decode(&view->by, tally->key, values);
		if (table_add(&table, cells) < 0)
			return;
	}
	table_finish(&table);
	if (output->format == TABLE_TEXT)
		print_caveats(output->out, output->gaps, 0);
}

static void reset(void *self)
{
	struct count *view = self;

	keys_reset(&view->by);
	view->tallies.len = 0;
	view->rest = (struct tally){.key = KEYS_REST};
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct count *view = self;
	bool names_functions = spec_filters_functions(spec);

	if (view->sum.names.len > 1) {
		error_fill(err, EINVAL, STATUS_USAGE, "--sum takes one field");
		return error_hint(err, "run it once for each");
	}
	if (spec->tracer == TRACER_DEFAULT && spec->syscalls.on && !names_functions)
		spec->tracer = TRACER_NONE;
	keys_prepare(&view->by, spec);
	keys_prepare(&view->sum, spec);
	keys_ask_for_tallies(&view->by, self, spec, TALLY_COUNTS);
	if (view->sum.names.len)
		spec->tally.obstacle = "--sum needs them";
	reset(view);
	view->by_name = !view->by.names.len;
	return view->by_name ? keys_add(&view->by, "event,func", err) : 0;
}

static int accepts(void *self, struct error *err)
{
	const struct count *view = self;

	return keys_accept(&view->by, self, err) ?: keys_accept(&view->sum, self, err);
}

static void explain(void *self)
{
	keys_explain(&((struct count *)self)->by, ((struct stage *)self)->pipeline->say);
}

static void release(void *self)
{
	struct count *view = self;

	keys_release(&view->by);
	keys_release(&view->sum);
	vec_free(&view->tallies);
}

static const struct option_spec options[] = {
	OPT_BY(struct count, by),
	OPT_MEMBER(0, "sum", "FIELD", set_keys, struct count, sum, "count: also add up this field",
		   .complete = COMPLETE_OPERAND),
	OPT_TOP,
	OPT_INTERVAL,
	OPT_END(),
};

const struct output_type count_output = {
	.stage = {.size = sizeof(struct count),
		  .options = options,
		  .event = on_event,
		  .check = check,
		  .explain = explain,
		  .release = release},
	.name = "count",
	.help = "events or calls, counted by any key",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.prepare = prepare,
	.accepts = accepts,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
};
