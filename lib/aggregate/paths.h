/*
 * A trace merged by path, in memory that follows the number of distinct paths. There are two trees:
 * a graph's calls, weighed in nanoseconds, and stacks, which weigh one each.
 */
#pragma once

#include "aggregate/labels.h"
#include "aggregate/open_calls.h"
#include "base/error.h"

struct path {
	const struct label *label; /* its last step; NULL for the root */
	struct path *parent;
	struct path *child, *sibling; /* once finished: heaviest first, then by name */
	uint32_t depth;		      /* 0 for the root */
	uint32_t id;		      /* 0 for the root, and higher than its parent's */
	uint64_t count; /* whole calls, or the stacks that pass through; a task has its callees' */
	uint64_t cut;	/* calls that have no duration, because an end was not seen */
	uint64_t self;
	uint64_t total;	 /* once finished: exactly `self` and its children's totals */
	bool is_counted; /* something has ended in it or below it, since the last reset */
};

struct path_tree {
	struct path root;
	bool is_timed; /* it is weighed in nanoseconds */
	bool of_stacks;
	uint64_t cut;	  /* of all its paths */
	uint64_t samples; /* how many of its stacks a timer took */
	struct {
		VEC(struct path *);
	} all; /* but the root, by id */
	struct map by_step;
};

struct paths {
	struct path_tree calls, stacks;
	bool by_task;	  /* each path starts with its task's name */
	bool with_wakers; /* time off a CPU goes on to the stack that ended it */
	bool had_stacks;  /* before the last reset */
	struct labeller *labeller;
	struct open_calls open;
	const struct event *event; /* the one that it is taking */
};

enum path_source {
	PATHS_EITHER, /* the stacks, if there are any */
	PATHS_OF_CALLS,
	PATHS_OF_STACKS,
};

/* It takes the events of `sink`, whose data for a call must be a struct open_call. */
void paths_init(struct paths *paths, const struct sink *sink, struct labeller *labeller,
		bool by_task);
/* From now on it takes only events with `is_off_cpu`, and weighs their stacks by time. */
void paths_weigh_off_cpu(struct paths *paths, bool with_wakers);
void paths_take(struct paths *paths, const struct event *event);
/*
 * Call it after the last event. If the trace has nothing for that tree, it gives NULL and says what
 * to record.
 */
const struct path_tree *paths_finish(struct paths *paths, enum path_source source,
				     struct error *err);
/* Forgets the figures. A call that is open counts when it returns. */
void paths_reset(struct paths *paths);
void paths_release(struct paths *paths);

/* The child of `parent` with that label, or NULL. */
const struct path *path_find(const struct path_tree *tree, const struct path *parent,
			     const struct label *label);
/* The next path under `top`, with callers before their callees. NULL after the last. */
const struct path *path_next(const struct path *path, const struct path *top);
#define path_each(path, top) \
	for (const struct path *path = path_next(top, top); path; path = path_next(path, top))

/* "main;save;fsync". A semicolon within a name becomes a colon. */
void path_print_folded(struct buf *out, const struct path *path);
