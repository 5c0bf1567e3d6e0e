/* The views that `ftrace`, `record --for` and `report` share: what each takes, needs and makes. */
#pragma once

#include "cmd/cli/trace_options.h"
#include "output/view/aggregate.h"
#include "stage/query.h"

enum view_name {
	VIEW_TRACE,
	VIEW_SUMMARY,
	VIEW_PROFILE,
	VIEW_TREE,
	VIEW_LATENCY,
	VIEW_FLAME,
	VIEW_DIFF, /* of recordings only */
};

/* By view_name. */
extern const struct word live_view_words[], recorded_view_words[];
extern const struct word sort_words[], path_source_words[];

/* A view, as the command line asks for it. */
struct view_choice {
	enum view_name name;
	struct view_request asked;
	/* As they were typed, since -n may come after them. */
	const char *range, *min, *max;
	int sort; /* or -1 */
};

#define VIEW_CHOICE_INIT ((struct view_choice){.asked.source = PATHS_EITHER, .sort = -1})

void view_choice_release(struct view_choice *view);

/* Call it with the parser's verb. It refuses options that are another view's. */
int view_choice_finish(struct view_choice *view, int verb, struct error *err);
/*
 * For a word that is no view, and has turned out to be no command or file either. It fails if the
 * word looks like a view, misspelt or out of place.
 */
int view_check_stray(const struct word *words, const char *command, const char *word,
		     struct error *err);

/* Turns on what the view needs of a live trace, and refuses one that cannot give it. */
int view_shape_selection(const struct view_choice *view, struct spec *spec, struct error *err);
/* For `latency` between events, once the spec has been checked against the kernel. */
struct resolved_spec;
void view_name_events(struct view_choice *view, const struct spec *spec,
		      const struct resolved_spec *resolved);
/* Both of the above for a recording. `recorded` is its about.between. */
int view_shape_query(struct view_choice *view, struct query *query, const struct strings *recorded,
		     struct error *err);

/* Whether it prints only at the end, through aggregate_check() and aggregate_print(). */
bool view_is_aggregate(const struct view_choice *view);
/* Whether it prints a line of text for each call, so that repeats are worth folding. */
bool view_is_lines(const struct view_choice *view);
bool view_is_page(const struct view_choice *view);
/* Refuses to put a page on a terminal. `output` is that of -o, or NULL. */
int view_check_output(const struct view_choice *view, const char *output, struct error *err);
/* Any view but `diff`. The choice must outlive it. */
struct sink *view_new(const struct view_choice *view, const struct view_options *options,
		      struct model *model, struct writer *out);

/* Why an aggregate is incomplete, to free; or NULL. `other` is one more reason, or NULL. */
char *describe_gaps(const struct model *model, bool overwrite, const char *other);

option_setter set_top; /* int */

/* clang-format off */
#define VIEW_OPTIONS(view) \
	OPT_HEADING("Views"), \
	OPT_VALUE('s', "sort", "KEY", option_set_word, &(view)->sort, \
		  "profile: total, self, count, avg, min, max, p50, p99 or func", \
		  .complete = COMPLETE_WORDS, .words = sort_words), \
	OPT_VALUE(0, "top", "N", set_top, &(view)->asked.top, "only the first N of a table"), \
	OPT_VALUE(0, "paths", "KIND", option_set_word, &(view)->asked.source, \
		  "what to merge, in a trace that has both", \
		  .complete = COMPLETE_WORDS, .words = path_source_words), \
	OPT_FLAG(0, "by-task", &(view)->asked.by_task, "start each path with its task's name"), \
	OPT_FLAG(0, "folded", &(view)->asked.folded, "flame: print folded lines, not a page"), \
	OPT_FLAG('n', "use-nsec", &(view)->asked.buckets.from_ns, \
		 "latency: count from nanoseconds, not microseconds"), \
	OPT_VALUE(0, "bucket-range", "TIME", option_set_text, &(view)->range, \
		  "latency: buckets of one width"), \
	OPT_VALUE(0, "min-latency", "TIME", option_set_text, &(view)->min, \
		  "latency: one bucket for all below this"), \
	OPT_VALUE(0, "max-latency", "TIME", option_set_text, &(view)->max, \
		  "latency: one bucket for all from this up"), \
	OPT_FLAG(0, "hide-empty", &(view)->asked.hide_empty, "latency: leave out empty buckets")
/* clang-format on */
