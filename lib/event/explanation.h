/* Why a call took as long as it did: its time, split into parts, each with its cause. */
#pragma once

#include "event/event.h"

/* How many wakers, each woken by the next, are followed. */
#define MAX_WAKER_DEPTH 4

/* Recordings store these values, so do not renumber. */
enum part_kind {
	/* The states of a task. Those under one parent add up to its duration. */
	PART_RUNNING,
	PART_ASLEEP,
	PART_RUNNABLE,
	PART_INTERRUPT,
	PART_UNKNOWN, /* events were lost, or are no longer held */
	PART_UNBORN,  /* a waker that did not exist yet; its waker is its parent */
	/* The causes of a state. */
	PART_WAKER,  /* of PART_ASLEEP; under it are the waker's own states during that sleep */
	PART_BEHIND, /* of PART_RUNNABLE: a task that had the CPU, or the idle task */
	PART_HOT,    /* of PART_RUNNING or PART_INTERRUPT: where `count` samples fell */
	PART_KINDS,
};

struct part {
	enum part_kind kind;
	uint32_t level; /* 0 for the call's own states; one more than its parent's */
	uint32_t count; /* of the stretches of time that it merges */
	int cpu;	/* PART_RUNNABLE */
	int context;	/* PART_WAKER: a context_level(). An interrupt has no task. */
	int tid;	/* PART_WAKER and PART_BEHIND, like `comm` */
	char comm[COMM_SIZE];
	uint64_t duration;
	struct stack *stack; /* without the tracer's frames; or NULL */
};

/* A tree, with each parent before its children and the longer of two siblings first. */
struct parts {
	VEC(struct part);
};

/* Recordings store these values. */
enum explanation_flags {
	CALL_BEGAN_EARLIER = 1 << 0, /* than the trace, so the duration is a lower bound */
	CALL_UNFINISHED = 1 << 1,    /* the duration is its time so far */
	CALL_WAITS = 1 << 2,	     /* a system call whose purpose is to wait */
	CALL_IS_SYSCALL = 1 << 3,
	CALL_IN_INTERRUPT = 1 << 4, /* so it has no task */
	CALL_IS_NONE = 1 << 5,	    /* the task is asleep outside any system call */
};

struct explanation {
	uint64_t start, duration;
	unsigned int flags;
	int tid, ns_tid;
	char comm[COMM_SIZE];
	char *func;
	char *text; /* the call with its arguments and result, escaped for a terminal */
	struct parts parts;
};

/* The part after the last descendant of `part`. */
const struct part *part_skip(const struct parts *parts, const struct part *part);

/* Iterates over the children of `parent`, or over the top level if that is NULL. */
#define parts_each(child, parts, parent)                                       \
	for (const struct part *child = (parent) ? (parent) + 1 : (parts)->at, \
			       *child##_end = part_skip(parts, parent);        \
	     child != child##_end; child = part_skip(parts, child))

struct stack *stack_copy(const struct stack *stack); /* NULL for NULL */
void parts_release(struct parts *parts);
struct explanation explanation_copy(const struct explanation *call);
void explanation_release(struct explanation *call);
