/* What the views that print only at the end have in common. */
#pragma once

#include "aggregate/paths.h"
#include "output/output.h"

/* The start of the struct of a view that merges calls or stacks by path. */
struct path_view {
	struct output output;
	enum path_source source;
	bool by_task, off_cpu, wakers;
	bool is_compared; /* it is one side of a diff */
	struct paths paths;
	uint64_t tasks, first, last;  /* how many had events, and from when to when */
	const struct path_tree *tree; /* once it is checked */
};

extern const struct word path_source_words[];
option_setter set_path_source;

/* clang-format off */
#define PATH_OPTIONS \
	OPT_MEMBER(0, "paths", "KIND", set_path_source, struct path_view, source, \
		   "what to merge, in a trace that has both", \
		   .complete = COMPLETE_WORDS, .words = path_source_words), \
	OPT_MEMBER_FLAG(0, "by-task", struct path_view, by_task, "start each path with its task's name")
#define OFF_CPU_OPTIONS \
	OPT_MEMBER_FLAG(0, "off-cpu", struct path_view, off_cpu, "stacks by the time spent off a CPU"), \
	OPT_MEMBER_FLAG(0, "wakers", struct path_view, wakers, "--off-cpu, with the stack of each waker")
/* The members of its stage_type that are the same for all such views. */
#define PATH_VIEW_STAGE \
	.task_size = sizeof(bool), .call_size = sizeof(struct open_call), .start = path_view_start, \
	.event = path_view_event, .release = path_view_release
/* clang-format on */

int path_view_prepare(void *self, struct spec *spec, struct error *err);
int path_view_accepts(void *self, struct error *err);
bool path_view_start(void *self);
void path_view_event(void *self, const struct event *event);
int path_view_check(void *self, struct error *err);
void path_view_release(void *self);

/* Whether `count` counts the event. A call counts as it ends, when all its keys are known. */
bool is_counted(const struct output *view, const struct event *event);

/* A `prepare` hook: it turns on the graph tracer for a live run. */
int need_durations(void *self, struct spec *spec, struct error *err);
int refuse_without_durations(struct error *err);
/* Ends a table in text with what its figures leave out, if anything. */
void print_caveats(struct writer *out, const char *gaps, uint64_t cut);
/* Prints the text of a call or its arguments, without the middle if it is long. */
void print_call(struct buf *out, const char *text);

/* For qsort(), where the larger comes first. */
static inline int descending(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}
