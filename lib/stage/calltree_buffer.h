/*
 * Holds each task's tree of calls until a filter can judge it, and then plays it to a sink. Memory
 * is bounded: a tree that outgrows its share loses its quickest calls, which are counted.
 */
#pragma once

#include "base/map.h"
#include "event/explanation.h"
#include "event/sink.h"

#define HELD_TREE_LIMIT ((size_t)16 << 20)
#define HELD_LIMIT ((size_t)64 << 20) /* of all trees together */

/* What only some calls have. */
struct held_extra {
	size_t bytes;
	struct event event; /* with its own copies of stacks and payload */
	uint64_t caller;
	struct call_args args;
	struct time_split split;
	struct repeat repeat;
	struct parts waits;
	uint64_t folded;
};

/* A call or, with `is_event`, an event within the call above it. */
struct held {
	uint64_t func;
	uint64_t start, end, duration;
	uint64_t retval;
	uint64_t record, entry_record, end_record; /* the first two differ for a deferred entry */
	struct held_extra *extra;		   /* or NULL */
	uint16_t cpu, end_cpu;
	uint8_t flags, end_flags, preempt_count, end_preempt_count;
	uint8_t name, end_name; /* indexes into the tree's names */
	uint16_t level;		/* from 1 */
	uint16_t error : 12;
	uint16_t outcome : 4; /* for the filter */
	uint8_t depth;	      /* the kernel's */
	bool is_event : 1;
	bool is_open : 1;
	bool in_goroutine : 1;
	bool entry_lost : 1;
	bool exit_lost : 1;
	bool has_retval : 1;
	bool retval_missing : 1;
	bool is_dropped : 1; /* for held_sweep() */
};

/* Each call is followed by all that it called. */
struct held_tree {
	VEC(struct held);
	struct {
		VEC(size_t);
	} open;
	const struct task *task;
	struct {
		VEC(struct held_name {
			char comm[COMM_SIZE];
			int tid;
			uint64_t birth;
		});
	} names; /* the task's, in order; an exec may change its id too */
	const struct instance *instance;
	size_t bytes;
	uint64_t cutoff;  /* quicker calls are no longer kept */
	uint64_t omitted; /* how many calls and events that has cost */
};

/* Zeros are a valid start. */
struct holder {
	struct map by_task;
	struct held_tree *recent, *spare;
	size_t bytes;
	size_t limit, tree_limit; /* 0 for the limits above */
	struct {
		VEC(struct replayed {
			const struct held *node;
			struct call call;
		});
	} playing; /* the calls that are open in held_play() */
};

/* Whether an event belongs to the tree that its task is in. */
static inline bool is_held_event(const struct event *event)
{
	return event->kind == EVENT_PLAIN && !event->task_event && !event->syscall;
}

void holder_release(struct holder *holder);
/* NULL if the task has none. */
struct held_tree *holder_find(struct holder *holder, const struct task *task);
struct held_tree *holder_begin(struct holder *holder, const struct task *task);
void holder_end(struct holder *holder, struct held_tree *tree);

/* Adds an EVENT_ENTER or an EVENT_PLAIN. This may move the calls of any tree. */
void held_add(struct holder *holder, struct held_tree *tree, const struct event *event);
/* Ends the innermost call, and returns it. NULL if it was too quick to keep; never for the root. */
struct held *held_close(struct holder *holder, struct held_tree *tree, const struct event *leave);
/* Makes it if need be. */
struct held_extra *held_extra(struct holder *holder, struct held_tree *tree, struct held *node);

/* What follows `node` and all that it called. */
struct held *held_after(const struct held_tree *tree, const struct held *node);
/* From `first` on, removes what is marked, with all that it called. Returns how many went. */
size_t held_sweep(struct holder *holder, struct held_tree *tree, const struct held *first);

/* Passes `root` and all that it called to `sink`. */
void held_play(struct holder *holder, const struct held_tree *tree, const struct held *root,
	       struct sink *sink);
