/*
 * Holds the records of each task's latest tree of calls, until the stages have judged it. The file
 * gets a tree whole, and its reader applies the filters again.
 */
#pragma once

#include "output/record/backlog.h"

struct matches {
	struct model *model;
	struct backlog *backlog; /* where the records of the kept trees go */
	bool drops_oversized;	 /* or else a tree that is too large to hold is kept */
	struct map trees;	 /* by task */
	size_t bytes;
	bool has_dropped_match;
	uint64_t unjudged; /* trees that were kept before they had ended */
};

/* `packed` has the EVENT_RECORD, which the model has yet to act on. */
void matches_take(struct matches *matches, const struct event *event, const struct buf *packed);
/* The event ends a tree or a system call that has passed the filters. */
void matches_keep(struct matches *matches, const struct event *event);
/*
 * Forgets the trees that had ended by that time. With `keeps_open`, it keeps those that were open
 * then and still are, so that no record up to that time can join the backlog later.
 */
void matches_settle(struct matches *matches, uint64_t time, bool keeps_open);
void matches_release(struct matches *matches);
