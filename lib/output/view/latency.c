/* The latency view: a histogram for each function, or for each pair of events. */
#include <inttypes.h>

#include "aggregate/buckets.h"
#include "aggregate/log_histogram.h"
#include "aggregate/pairs.h"
#include "base/units.h"
#include "output/view/aggregate.h"
#include "output/view/keys.h"

#define EDGE_WIDTH 10
#define BAR_WIDTH 40

struct histogram {
	const struct label *label;
	const struct label *end; /* NULL for a function */
	uint32_t by;
	struct log_histogram durations;
	uint64_t cut;
	struct {
		VEC(uint64_t);
	} counts; /* up to the last bucket that has any */
};

struct latency {
	struct output output;
	const char *range, *min, *max; /* as they were typed, since -n may come after them */
	struct buckets buckets;
	bool hide_empty;
	struct pairs pairs; /* its `start` is NULL for functions */
	const char *key;
	struct keys by;
	struct dict histograms;
};

static int parse_edge(const char *option, const char *text, const struct buckets *buckets,
		      uint64_t *ns, struct error *err)
{
	if (!text)
		return 0;
	if (parse_time(text, buckets->from_ns ? 1 : NS_PER_US, ns, err) < 0)
		return error_prefix(err, "%s", option);
	if (*ns || ns == &buckets->min)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "%s: '%s' leaves no room for a bucket", option, text);
	return error_hint(err, "give a time such as 10us, or leave the option out");
}

static bool names_functions(const struct spec *spec)
{
	return spec->functions[LIST_GRAPH].len || spec->functions[LIST_TRACE].len;
}

static int check_selection(const struct spec *spec, struct error *err)
{
	size_t events = 0;

	vec_each(event, &spec->events)
		events += event->probe.spec ? 1 : event->patterns.len;
	if (events && names_functions(spec)) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "latency is of functions or between events, not both");
		return error_hint(err, "give either -T FUNCTION or -e START,END");
	}
	if (events && events != 2) {
		error_fill(err, EINVAL, STATUS_USAGE, "latency is between two events, not %zu",
			   events);
		return error_hint(err, "write -e START,END; functions are chosen with -T");
	}
	if (events || names_functions(spec) || spec->input)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "latency needs something to time");
	return error_hint(err, "give -T FUNCTION, or -e START,END for two events");
}

static int ascending(const void *a, const void *b)
{
	return descending(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* Durations in one bucket and one step of the percentiles are alike to every figure. */
static void ask_for_tallies(const struct latency *latency, struct spec *spec)
{
	struct durations *edges = &spec->tally.edges;

	keys_ask_for_tallies(&latency->by, &latency->output, spec, TALLY_DURATIONS);
	edges->len = 0;
	for (uint64_t ns = 0; ns <= INT64_MAX; ns = log_histogram_next_step(ns))
		vec_push(edges, ns);
	vec_each(edge, &latency->buckets)
		vec_push(edges, *edge);
	vec_sort(edges, ascending);
}

static int prepare(void *self, struct spec *spec, struct error *err)
{
	struct latency *latency = self;
	struct buckets *buckets = &latency->buckets;

	if (parse_edge("--bucket-range", latency->range, buckets, &buckets->range, err) < 0 ||
	    parse_edge("--min-latency", latency->min, buckets, &buckets->min, err) < 0 ||
	    parse_edge("--max-latency", latency->max, buckets, &buckets->max, err) < 0 ||
	    buckets_make(buckets, err) < 0 || check_selection(spec, err) < 0)
		return -1;
	/* Without -T, a latency is that of the roots, and not of all that they call. */
	if (spec->functions[LIST_GRAPH].len && !spec->functions[LIST_TRACE].len &&
	    !spec->graph.depth)
		spec->graph.depth = 1;
	spec->pairs_events = spec->events.len;
	if (latency->key && !spec->pairs_events && (!spec->input || names_functions(spec))) {
		error_fill(err, EINVAL, STATUS_USAGE, "--key pairs two events");
		return error_hint(err,
				  "name them with -e START,END; --by splits a function's times");
	}
	if (latency->key && pairs_set_key(&latency->pairs, latency->key, err) < 0)
		return error_prefix(err, "--key");
	if (!spec->pairs_events && need_durations(self, spec, err) < 0)
		return -1;
	keys_prepare(&latency->by, spec);
	ask_for_tallies(latency, spec);
	return 0;
}

/* The events to pair are the reader's, or else those that the trace was made for. */
static bool start(void *self)
{
	struct latency *latency = self;
	const struct spec *spec = latency->output.stage.pipeline->spec;
	const struct strings *between = &output_source(self)->metadata->between;
	struct pairs *pairs = &latency->pairs;

	pairs->formats = output_source(self)->formats;
	pairs->sink = self;
	if (spec->input && spec->pairs_events) {
		pairs->start = spec->events.at[0].patterns.at[0];
		pairs->end = *vec_last(&vec_last(&spec->events)->patterns);
	} else if (between->len == 2 && !names_functions(spec)) {
		pairs->start = between->at[0];
		pairs->end = between->at[1];
	}
	return true;
}

static struct histogram *histogram_of(struct latency *latency, const struct label *label,
				      const struct label *end, uint32_t by)
{
	const uintptr_t key[] = {(uintptr_t)label, (uintptr_t)end, by};
	struct dict_entry *entry = dict_add(&latency->histograms, key, sizeof(key));

	if (!entry->value)
		*(struct histogram *)(entry->value = mem_zalloc(sizeof(struct histogram))) =
			(struct histogram){label, end, .by = by};
	return entry->value;
}

static uint64_t *bucket_of(const struct latency *latency, struct histogram *histogram, uint64_t ns)
{
	size_t bucket = buckets_find(&latency->buckets, ns);

	while (histogram->counts.len <= bucket)
		vec_push(&histogram->counts, 0);
	return &histogram->counts.at[bucket];
}

static void add(const struct latency *latency, struct histogram *histogram, uint64_t ns)
{
	++*bucket_of(latency, histogram, ns);
	log_histogram_add(&histogram->durations, ns);
}

static void add_tally(const struct latency *latency, struct histogram *histogram,
		      const struct event_tally *tally)
{
	if (tally->is_cut) {
		histogram->cut += tally->count;
		return;
	}
	*bucket_of(latency, histogram, tally->min) += tally->count;
	log_histogram_add_tally(&histogram->durations, tally);
}

/* A key has the value of the pair's start or, if that lacks it, of its end. */
static void take_for_pairs(struct latency *latency, const struct event *event)
{
	struct output *view = &latency->output;
	struct pair pair;
	bool starts = pairs_starts(&latency->pairs, event);

	latency->by.prefers_fields = latency->pairs.crosses_tasks;
	if (pairs_take(&latency->pairs, &view->labeller, event,
		       starts ? keys_find(&latency->by, view, event) : 0, &pair))
		add(latency,
		    histogram_of(latency, pair.start, pair.end,
				 keys_complete(&latency->by, pair.tag, view, event)),
		    pair.duration);
}

static void on_event(void *self, const struct event *event)
{
	struct latency *latency = self;

	if (latency->pairs.start) {
		take_for_pairs(latency, event);
	} else if (event->tally || (event->kind == EVENT_LEAVE && event->call->func)) {
		struct histogram *histogram = histogram_of(
			latency, label_of_address(&latency->output.labeller, event->call->func),
			NULL, keys_find(&latency->by, self, event));

		if (event->tally)
			add_tally(latency, histogram, event->tally);
		else if (call_is_whole(event))
			add(latency, histogram, event->duration);
		else
			histogram->cut += call_is_cut(event);
	}
}

static bool has_rows(void *self)
{
	const struct latency *latency = self;

	return latency->histograms.len && !latency->pairs.counts_ticks;
}

static int check(void *self, struct error *err)
{
	const struct latency *latency = self;
	const struct pairs *pairs = &latency->pairs;

	if (pairs->counts_ticks) {
		error_fill(err, EINVAL, STATUS_FAILURE, "the trace's clock counts ticks, not time");
		return error_hint(err, "record it with kft, or with trace-cmd's default clock");
	}
	if (pairs_check_key(pairs, err) < 0)
		return error_prefix(err, "--key");
	if (latency->histograms.len || latency->output.interval.has_printed)
		return keys_check(&latency->by, err);
	if (!pairs->start) {
		refuse_without_durations(err);
		return error_hint(err, "for the time between two events, name them with -e A,B");
	}
	error_fill(err, ENODATA, STATUS_FAILURE,
		   "no '%s' (%" PRIu64 " seen) came after a '%s' (%" PRIu64 " seen) %s", pairs->end,
		   pairs->ends, pairs->start, pairs->starts,
		   pairs->crosses_tasks ? "with the same key" : "in the same task");
	if (pairs->crosses_tasks)
		return error_hint(err, "name the earlier event first");
	return error_hint(err, "name the earlier event first; --key pairs them across tasks");
}

/* Empty buckets at either end show only as far as an edge that was asked for. */
static size_t first_bucket(const struct histogram *histogram, const struct buckets *buckets)
{
	return buckets->min ? 0 : buckets_find(buckets, histogram->durations.min);
}

static size_t bucket_limit(const struct histogram *histogram, const struct buckets *buckets)
{
	return buckets->max ? buckets->len : MAX(histogram->counts.len, 1);
}

static uint64_t count_in(const struct histogram *histogram, size_t bucket)
{
	return bucket < histogram->counts.len ? histogram->counts.at[bucket] : 0;
}

/* In the largest unit that it is a whole number of. */
static void print_edge(struct buf *out, uint64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; ns && ns % 1000 == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	buf_printf(out, "%*" PRIu64 " %-2s", EDGE_WIDTH - 3, ns, ns ? units[unit] : "");
}

static void print_figure(struct buf *out, const char *name, uint64_t ns)
{
	buf_puts(out, name);
	buf_duration(out, (int64_t)ns);
}

static void print_heading(struct writer *out, const struct histogram *histogram,
			  const struct keys *keys)
{
	const struct log_histogram *durations = &histogram->durations;

	writer_color(out, COLOR_BOLD);
	label_print(&out->buf, histogram->label);
	if (histogram->end)
		buf_printf(&out->buf, " to %s", histogram->end->text);
	keys_print(&out->buf, keys, histogram->by);
	writer_color(out, COLOR_OFF);
	buf_printf(&out->buf, ": %" PRIu64 " %s%s", durations->count,
		   histogram->end ? "pair" : "call", plural(durations->count));
	if (histogram->cut)
		buf_printf(&out->buf, ", and %" PRIu64 " cut", histogram->cut);
	if (durations->count) {
		print_figure(&out->buf, "\nmin ", durations->min);
		print_figure(&out->buf, ", avg ", log_histogram_average(durations));
		print_figure(&out->buf, ", p50 ", log_histogram_percentile(durations, 50));
		print_figure(&out->buf, ", p99 ", log_histogram_percentile(durations, 99));
		print_figure(&out->buf, ", max ", durations->max);
	}
	buf_putc(&out->buf, '\n');
}

static void print_bars(const struct latency *latency, const struct histogram *histogram)
{
	const struct buckets *buckets = &latency->buckets;
	struct buf *out = &latency->output.out->buf;
	uint64_t most = 0;

	vec_each(count, &histogram->counts)
		most = MAX(most, *count);
	if (!most)
		return;
	buf_printf(out, "%*s%*s%*s\n", EDGE_WIDTH, "FROM", EDGE_WIDTH, "BELOW", EDGE_WIDTH + 1,
		   "COUNT");
	for (size_t i = first_bucket(histogram, buckets); i < bucket_limit(histogram, buckets);
	     i++) {
		uint64_t count = count_in(histogram, i);

		if (!count && latency->hide_empty)
			continue;
		print_edge(out, buckets->at[i]);
		if (i + 1 < buckets->len)
			print_edge(out, buckets->at[i + 1]);
		else
			buf_printf(out, "%*s", EDGE_WIDTH, "-");
		buf_printf(out, " %*" PRIu64 "%s", EDGE_WIDTH, count, count ? "  " : "");
		buf_fill(out, '#', (ptrdiff_t)((count * BAR_WIDTH + most - 1) / most));
		buf_putc(out, '\n');
	}
}

static const struct column function_columns[] = {
	{"func", NULL, COLUMN_TEXT},	   {"from", NULL, COLUMN_TIME},
	{"to", NULL, COLUMN_TIME},	   {"count", NULL, COLUMN_NUMBER},
	{"module", NULL, COLUMN_TEXT},	   {"cut", NULL, COLUMN_NUMBER},
	{"incomplete", NULL, COLUMN_FLAG}, {0},
};

static const struct column pair_columns[] = {
	{"event", NULL, COLUMN_TEXT},	   {"from", NULL, COLUMN_TIME},
	{"to", NULL, COLUMN_TIME},	   {"count", NULL, COLUMN_NUMBER},
	{"end_event", NULL, COLUMN_TEXT},  {"unpaired", NULL, COLUMN_NUMBER},
	{"incomplete", NULL, COLUMN_FLAG}, {0},
};

static void add_rows(const struct latency *latency, struct table *table,
		     const struct histogram *histogram, bool incomplete)
{
	const struct buckets *buckets = &latency->buckets;
	uint64_t left_out =
		histogram->end ? latency->pairs.starts - latency->pairs.paired : histogram->cut;

	for (size_t i = first_bucket(histogram, buckets); i < bucket_limit(histogram, buckets);
	     i++) {
		const union cell cells[] = {
			{.text = histogram->label->text},
			{.number = (int64_t)buckets->at[i]},
			{.number = i + 1 < buckets->len ? (int64_t)buckets->at[i + 1] : NO_NUMBER},
			{.number = (int64_t)count_in(histogram, i)},
			{.text = histogram->end ? histogram->end->text : histogram->label->module},
			{.number = (int64_t)left_out},
			{.flag = incomplete},
		};

		if (count_in(histogram, i) || !latency->hide_empty)
			table_add(table, cells);
	}
}

static int compare_histograms(const void *a, const void *b, void *keys)
{
	const struct histogram *x = *(struct histogram *const *)a,
			       *y = *(struct histogram *const *)b;

	if (x->durations.sum != y->durations.sum)
		return descending(x->durations.sum, y->durations.sum);
	if (x->label == y->label && x->end == y->end)
		return keys_compare(keys, x->by, y->by);
	return x->label == y->label ? label_compare(x->end, y->end)
				    : label_compare(x->label, y->label);
}

static void print_left_out(struct writer *out, const struct pairs *pairs, const char *gaps)
{
	uint64_t starts = pairs->starts - pairs->paired, ends = pairs->ends - pairs->paired;

	if (starts || ends)
		buf_printf(&out->buf,
			   "\nleft out: %" PRIu64 " start%s with no end, %" PRIu64
			   " end%s with no start\n",
			   starts, plural(starts), ends, plural(ends));
	print_caveats(out, gaps, 0);
}

static void finish(void *self)
{
	const struct output *output = self;
	struct latency *latency = self;
	struct writer *out = output->out;
	struct key_value values[MAX_KEYS] = {0};
	AUTO(table)
	struct table table =
		output_table(output, latency->pairs.start ? pair_columns : function_columns, 0,
			     &latency->by.names, values);
	AUTO(mem) struct histogram **all = mem_zalloc(latency->histograms.len * sizeof(*all));
	size_t count = 0;

	vec_each(entry, &latency->histograms)
		all[count++] = (*entry)->value;
	qsort_r(all, count, sizeof(*all), compare_histograms, &latency->by);
	count = output->top ? MIN(count, (size_t)output->top) : count;
	for (size_t i = 0; i < count && writer_step(out) == 0; i++) {
		if (output->format != TABLE_TEXT) {
			keys_decode(&latency->by, all[i]->by, values);
			add_rows(latency, &table, all[i], output->gaps);
			continue;
		}
		buf_fill(&out->buf, '\n', i > 0);
		print_heading(out, all[i], &latency->by);
		print_bars(latency, all[i]);
	}
	if (output->format == TABLE_TEXT)
		print_left_out(out, &latency->pairs, output->gaps);
	else
		table_finish(&table);
}

static void reset(void *self)
{
	struct latency *latency = self;

	vec_each(entry, &latency->histograms) {
		struct histogram *histogram = (*entry)->value;

		log_histogram_release(&histogram->durations);
		vec_free(&histogram->counts);
	}
	dict_release_values(&latency->histograms);
	/* A start that waits for its end holds its keys' number. */
	if (!latency->pairs.start)
		keys_reset(&latency->by);
}

static void release(void *self)
{
	struct latency *latency = self;

	reset(latency);
	keys_release(&latency->by);
	pairs_release(&latency->pairs);
	buckets_release(&latency->buckets);
}

static int accepts(void *self, struct error *err)
{
	return keys_accept(&((struct latency *)self)->by, self, err);
}

static void explain(void *self)
{
	keys_explain(&((struct latency *)self)->by, ((struct stage *)self)->pipeline->say);
}

static const struct option_spec options[] = {
	OPT_BY(struct latency, by),
	OPT_TOP,
	OPT_INTERVAL,
	OPT_MEMBER(0, "key", "FIELDS", option_set_text, struct latency, key,
		   "latency: pair two events by these fields, across tasks"),
	OPT_MEMBER_FLAG('n', "use-nsec", struct latency, buckets.from_ns,
			"latency: count from nanoseconds, not microseconds"),
	OPT_MEMBER(0, "bucket-range", "TIME", option_set_text, struct latency, range,
		   "latency: buckets of one width"),
	OPT_MEMBER(0, "min-latency", "TIME", option_set_text, struct latency, min,
		   "latency: one bucket for all below this"),
	OPT_MEMBER(0, "max-latency", "TIME", option_set_text, struct latency, max,
		   "latency: one bucket for all from this up"),
	OPT_MEMBER_FLAG(0, "hide-empty", struct latency, hide_empty,
			"latency: leave out empty buckets"),
	OPT_END(),
};

const struct output_type latency_output = {
	.stage = {.size = sizeof(struct latency),
		  .task_size = sizeof(bool),
		  .options = options,
		  .start = start,
		  .event = on_event,
		  .check = check,
		  .explain = explain,
		  .release = release},
	.name = "latency",
	.help = "a histogram of calls, or between two events",
	.group = OUTPUT_VIEW,
	.has_json = true,
	.has_csv = true,
	.prepare = prepare,
	.accepts = accepts,
	.finish = finish,
	.has_rows = has_rows,
	.reset = reset,
};
