#include "cmd/views.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/units.h"
#include "cmd/cli/scanner.h"
#include "plan/resolved_spec.h"

#define LIVE_VIEW_WORDS                                                                \
	[VIEW_TRACE] = {"trace", "events in time order, calls nested"},                \
	[VIEW_SUMMARY] = {"summary", "what was traced, and counts by event and task"}, \
	[VIEW_PROFILE] = {"profile", "calls and time for each function"},              \
	[VIEW_TREE] = {"tree", "calls merged by path, or stacks by caller"},           \
	[VIEW_LATENCY] = {"latency", "a histogram of calls, or between two events"},   \
	[VIEW_FLAME] = {"flame", "a flame graph, as a web page"}

const struct word live_view_words[] = {LIVE_VIEW_WORDS, {0}};
const struct word recorded_view_words[] = {
	LIVE_VIEW_WORDS,
	[VIEW_DIFF] = {"diff", "what changed between two recordings"},
	{0},
};

const struct word sort_words[] = {
	[PROFILE_FUNC] = {"func", NULL},   [PROFILE_COUNT] = {"count", NULL},
	[PROFILE_TOTAL] = {"total", NULL}, [PROFILE_SELF] = {"self", NULL},
	[PROFILE_AVG] = {"avg", NULL},	   [PROFILE_MIN] = {"min", NULL},
	[PROFILE_MAX] = {"max", NULL},	   [PROFILE_P50] = {"p50", NULL},
	[PROFILE_P99] = {"p99", NULL},	   {0},
};

const struct word path_source_words[] = {
	[PATHS_OF_CALLS] = {"calls", "a graph's calls, by their time"},
	[PATHS_OF_STACKS] = {"stacks", "stacks, by their number"},
	{0},
};

/* The options that only some views have. */
enum {
	TAKES_JSON = 1 << 0,
	TAKES_CSV = 1 << 1,
	TAKES_SORT = 1 << 2,
	TAKES_TOP = 1 << 3,
	TAKES_PATHS = 1 << 4,
	TAKES_FOLDED = 1 << 5,
	TAKES_BUCKETS = 1 << 6,
	TAKES_TABLE = TAKES_JSON | TAKES_CSV,
};

enum need {
	NEEDS_NOTHING,
	NEEDS_DURATIONS,
	NEEDS_PATHS,	 /* stacks, or else durations */
	NEEDS_INTERVALS, /* two events, or else durations */
};

static const struct {
	const struct aggregate_kind *kind;
	enum need needs;
	unsigned int takes;
} views[] = {
	[VIEW_TRACE] = {NULL, NEEDS_NOTHING, TAKES_JSON},
	[VIEW_SUMMARY] = {&summary_kind, NEEDS_NOTHING, TAKES_TABLE | TAKES_TOP},
	[VIEW_PROFILE] = {&profile_kind, NEEDS_DURATIONS, TAKES_TABLE | TAKES_TOP | TAKES_SORT},
	[VIEW_TREE] = {&tree_kind, NEEDS_PATHS, TAKES_TABLE | TAKES_PATHS},
	[VIEW_LATENCY] = {&latency_kind, NEEDS_INTERVALS, TAKES_TABLE | TAKES_TOP | TAKES_BUCKETS},
	[VIEW_FLAME] = {&flame_kind, NEEDS_PATHS, TAKES_PATHS | TAKES_FOLDED},
	[VIEW_DIFF] = {NULL, NEEDS_PATHS, TAKES_TABLE | TAKES_TOP | TAKES_PATHS},
};

int set_top(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_int(text, 1, INT32_MAX, option->target, err);
}

void view_choice_release(struct view_choice *view)
{
	buckets_release(&view->asked.buckets);
	strings_release(&view->asked.between);
}

static const char *name_of(const struct view_choice *view)
{
	return recorded_view_words[view->name].name;
}

static int refuse_option(const struct view_choice *view, const char *option, unsigned int takes,
			 struct error *err)
{
	AUTO(strings) struct strings owners = {0};

	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		if (views[i].takes & takes)
			strings_add(&owners, recorded_view_words[i].name);
	AUTO(mem) char *list = strings_join(&owners, ", ");

	error_fill(err, EINVAL, STATUS_USAGE, "the view '%s' has no %s", name_of(view), option);
	return error_hint(err, "it is for %s; a view is the first word after the command", list);
}

static int check_options(const struct view_choice *view, struct error *err)
{
	const struct view_request *asked = &view->asked;
	const struct {
		const char *name;
		unsigned int takes;
		bool given;
	} options[] = {
		{"--json", TAKES_JSON, asked->format == TABLE_JSON},
		{"--csv", TAKES_CSV, asked->format == TABLE_CSV},
		{"--sort", TAKES_SORT, view->sort >= 0},
		{"--top", TAKES_TOP, asked->top},
		{"--paths", TAKES_PATHS, asked->source != PATHS_EITHER},
		{"--by-task", TAKES_PATHS, asked->by_task},
		{"--folded", TAKES_FOLDED, asked->folded},
		{"--use-nsec", TAKES_BUCKETS, asked->buckets.from_ns},
		{"--bucket-range", TAKES_BUCKETS, view->range},
		{"--min-latency", TAKES_BUCKETS, view->min},
		{"--max-latency", TAKES_BUCKETS, view->max},
		{"--hide-empty", TAKES_BUCKETS, asked->hide_empty},
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].given && !(views[view->name].takes & options[i].takes))
			return refuse_option(view, options[i].name, options[i].takes, err);
	return 0;
}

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

int view_choice_finish(struct view_choice *view, int verb, struct error *err)
{
	struct buckets *buckets = &view->asked.buckets;

	view->name = MAX(verb, VIEW_TRACE);
	view->asked.sort = view->sort < 0 ? PROFILE_TOTAL : view->sort;
	if (check_options(view, err) < 0 ||
	    parse_edge("--bucket-range", view->range, buckets, &buckets->range, err) < 0 ||
	    parse_edge("--min-latency", view->min, buckets, &buckets->min, err) < 0 ||
	    parse_edge("--max-latency", view->max, buckets, &buckets->max, err) < 0)
		return -1;
	return buckets_make(buckets, err);
}

int view_check_stray(const struct word *words, const char *command, const char *word,
		     struct error *err)
{
	struct suggest near = {.typed = word};

	if (word_index(words, word) >= 0) {
		error_fill(err, EINVAL, STATUS_USAGE, "the view '%s' is out of place", word);
		return error_hint(err, "write: kft %s %s [OPTION]...", command, word);
	}
	for (const struct word *view = words; view->name && !strpbrk(word, "/."); view++)
		if (str_starts(word, view->name))
			near = (struct suggest){.typed = word, .best = {view->name}, .count = 1};
		else
			suggest_offer(&near, view->name);
	if (!near.count)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "unknown view '%s'", word);
	suggest_hint(&near, err);
	return -1;
}

static int refuse_event_count(size_t count, struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "latency is between two events, not %zu", count);
	return error_hint(err, "write -e START,END; functions are chosen with -T");
}

static int refuse_mixture(struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE,
		   "latency is of functions or between events, not both");
	return error_hint(err, "give either -T FUNCTION or -e START,END");
}

/* Without -T, a latency is that of the roots, and not of all that they call. */
static void keep_to_roots(const struct strings *roots, const struct strings *only, int *depth)
{
	if (roots->len && !only->len && !*depth)
		*depth = 1;
}

static int shape_intervals(struct spec *spec, struct error *err)
{
	const struct strings *lists = spec->functions;
	bool has_functions = lists[LIST_GRAPH].len || lists[LIST_TRACE].len;
	size_t events = 0;

	vec_each(event, &spec->events)
		events += event->probe.spec ? 1 : event->patterns.len;
	if (events && has_functions)
		return refuse_mixture(err);
	if (events)
		return events == 2 ? 0 : refuse_event_count(events, err);
	if (!has_functions) {
		error_fill(err, EINVAL, STATUS_USAGE, "latency needs something to time");
		return error_hint(err, "give -T FUNCTION, or -e START,END for two events");
	}
	keep_to_roots(&lists[LIST_GRAPH], &lists[LIST_TRACE], &spec->graph.depth);
	return 0;
}

int view_shape_selection(const struct view_choice *view, struct spec *spec, struct error *err)
{
	enum need needs = views[view->name].needs;

	spec->kernel_stacks |= view->asked.source == PATHS_OF_STACKS && !spec_has_stacks(spec);
	if (needs == NEEDS_INTERVALS && shape_intervals(spec, err) < 0)
		return -1;
	if (needs == NEEDS_NOTHING || (needs == NEEDS_INTERVALS && spec->events.len) ||
	    (needs == NEEDS_PATHS && spec_has_stacks(spec) && view->asked.source != PATHS_OF_CALLS))
		return 0;
	if (spec->tracer == TRACER_FUNCTION || spec->tracer == TRACER_NONE) {
		const char *tracer = tracer_words[spec->tracer].name;

		error_fill(err, EINVAL, STATUS_USAGE,
			   "the view '%s' needs durations, and the %s tracer takes none",
			   name_of(view), tracer);
		return error_hint(err, "leave out '-t %s'%s", tracer,
				  needs == NEEDS_PATHS ? ", or add --call-graph for stacks" : "");
	}
	spec->tracer = TRACER_GRAPH;
	return 0;
}

void view_name_events(struct view_choice *view, const struct spec *spec,
		      const struct resolved_spec *resolved)
{
	const struct resolved_probe *probe = resolved->probes.at;

	if (views[view->name].needs != NEEDS_INTERVALS)
		return;
	vec_each(event, &spec->events) {
		if (event->probe.spec)
			strings_add(&view->asked.between, probe++->probe.name);
		vec_each(pattern, &event->patterns)
			strings_add(&view->asked.between, *pattern);
	}
}

int view_shape_query(struct view_choice *view, struct query *query, const struct strings *recorded,
		     struct error *err)
{
	struct strings *between = &view->asked.between;
	bool has_functions = query->roots.len || query->only.len;

	if (views[view->name].needs != NEEDS_INTERVALS)
		return 0;
	vec_each(event, &query->events)
		vec_each(pattern, &event->patterns)
			strings_add(between, *pattern);
	if (between->len && has_functions)
		return refuse_mixture(err);
	if (between->len)
		return between->len == 2 ? 0 : refuse_event_count(between->len, err);
	if (!has_functions && recorded->len == 2)
		vec_each(pattern, recorded)
			strings_add(between, *pattern);
	keep_to_roots(&query->roots, &query->only, &query->depth);
	return 0;
}

bool view_is_aggregate(const struct view_choice *view)
{
	return view->name != VIEW_TRACE;
}

bool view_is_lines(const struct view_choice *view)
{
	return view->name == VIEW_TRACE && view->asked.format != TABLE_JSON;
}

bool view_is_page(const struct view_choice *view)
{
	return view->name == VIEW_FLAME && !view->asked.folded;
}

int view_check_output(const struct view_choice *view, const char *output, struct error *err)
{
	if (!view_is_page(view) || output || !isatty(STDOUT_FILENO))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE,
		   "flame makes a web page, which a terminal cannot show");
	return error_hint(err, "give -o flame.html; the view 'tree' has the same figures as text");
}

struct sink *view_new(const struct view_choice *view, const struct view_options *options,
		      struct model *model, struct writer *out)
{
	struct view common = view_of(options, model, out);

	if (view_is_aggregate(view))
		return aggregate_new(views[view->name].kind, common, &view->asked, model->formats);
	return view->asked.format == TABLE_JSON ? trace_json_new(common) : trace_text_new(common);
}

char *describe_gaps(const struct model *model, bool overwrite, const char *other)
{
	AUTO(strings) struct strings gaps = {0};

	if (model->lost)
		strings_addf(&gaps, "%" PRIu64 " events were %s", model->lost,
			     overwrite ? "overwritten" : "lost");
	if (model->uncounted_losses)
		strings_add(&gaps, "events were lost in places that have no count");
	if (model->lost_stacks)
		strings_addf(&gaps, "%" PRIu64 " user stacks were lost", model->lost_stacks);
	if (model->calls.too_deep)
		strings_addf(&gaps, "%" PRIu64 " calls were too deep to trace",
			     model->calls.too_deep);
	if (model->lost_values)
		strings_addf(&gaps, "the values of %" PRIu64 " calls were lost",
			     model->lost_values);
	if (model->omitted_calls)
		strings_addf(&gaps, "%" PRIu64 " quick calls are left out", model->omitted_calls);
	if (other)
		strings_add(&gaps, other);
	return gaps.len ? strings_join(&gaps, "; ") : NULL;
}
