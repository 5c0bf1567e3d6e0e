/* The views that take in a whole trace, and print only once it has ended. */
#pragma once

#include "aggregate/buckets.h"
#include "aggregate/paths.h"
#include "base/table.h"
#include "output/view/view.h"

/* The columns of a profile, in order. */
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

/* What the user asked of a view. Each looks only at its own members. */
struct view_request {
	enum table_format format;
	int top; /* how many rows, or 0 for the view's default */
	enum profile_key sort;
	enum path_source source;
	bool by_task;
	bool folded;
	struct buckets buckets; /* already made */
	bool hide_empty;
	struct strings between; /* none, or the patterns of two events */
};

/* What is known of a trace besides its events. */
struct trace_facts {
	const char *command, *kernel; /* or NULL */
	uint64_t lost;
	const char *gaps; /* why its figures are incomplete, or NULL */
};

struct aggregate;

struct aggregate_kind {
	size_t size; /* of its struct, whose first member is the aggregate */
	void (*start)(struct aggregate *aggregate); /* may be NULL */
	void (*event)(struct sink *sink, const struct event *event);
	int (*check)(struct aggregate *aggregate, struct error *err); /* may be NULL */
	void (*print)(struct aggregate *aggregate, const struct trace_facts *facts);
	void (*release)(struct aggregate *aggregate);
};

extern const struct aggregate_kind summary_kind, profile_kind, tree_kind, latency_kind, flame_kind;

struct aggregate {
	struct view view;
	const struct aggregate_kind *kind;
	const struct view_request *asked;
	const struct formats *formats;
	struct labels labels;
	struct labeller labeller;
};

/* `asked` and `formats` must outlive it. It writes nothing until it is told to print. */
struct sink *aggregate_new(const struct aggregate_kind *kind, struct view view,
			   const struct view_request *asked, const struct formats *formats);
/* After the last event. It fails if the trace cannot give this view, and says what to record. */
int aggregate_check(struct sink *sink, struct error *err);
/* Only after a check that has passed. The caller flushes. */
void aggregate_print(struct sink *sink, const struct trace_facts *facts);

/* For the views themselves. */

/* The aggregate of `tree` and `flame`. */
struct path_view {
	struct aggregate aggregate;
	struct paths paths;
	const struct path_tree *tree; /* once it is checked */
};

void path_view_start(struct aggregate *aggregate, bool by_task);
void path_view_event(struct sink *sink, const struct event *event);
int path_view_check(struct aggregate *aggregate, struct error *err);
void path_view_release(struct aggregate *aggregate);

int refuse_without_durations(struct error *err);
/* Ends a table in text with what its figures leave out, if anything. */
void print_caveats(struct writer *out, const char *gaps, uint64_t cut);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* For qsort(), where the larger comes first. */
static inline int descending(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}
