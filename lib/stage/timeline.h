/*
 * What each task and each CPU has been doing lately. It takes bounded memory: once it is full, the
 * older half of every long record is forgotten, and that time becomes unknown.
 */
#pragma once

#include "event/explanation.h"
#include "model/tasks.h"

#define TIMELINE_LIMIT ((size_t)8 << 20)

/* A stack that spans share. */
struct shared_stack {
	uint64_t hash;
	size_t users;
	struct stack *stack;
};

/* A state that lasts until the next span's start. */
struct span {
	uint64_t start;
	struct shared_stack *stack; /* where it left the CPU; with `is_sample`, where it was */
	struct shared_stack *waker_stack;
	int waker;    /* a tid, or 0 for an interrupt */
	uint16_t cpu; /* PART_RUNNABLE: the one that it waits for */
	uint8_t kind; /* an enum part_kind */
	uint8_t context : 2;
	bool has_waker : 1;
	bool is_sample : 1; /* a timed sample at `start`, within the state of the span before */
};

#define KEPT_NAMES 4

struct life {
	VEC(struct span);
	int tid;
	uint64_t born;	     /* or 0, if that was before the trace */
	uint64_t left_cpu;   /* when it was last switched out; 0 while it runs */
	uint32_t interrupts; /* that are under way */
	bool is_woken;	     /* since it last got a CPU, so its next sleep may be over already */
	struct shared_stack *left_at;
	struct past_name {
		uint64_t since;
		char comm[COMM_SIZE];
	} names[KEPT_NAMES]; /* the newest first */
};

struct turn {
	uint64_t start;
	int tid; /* or -1 if it is not known */
};

struct turns {
	VEC(struct turn);
};

struct period {
	uint64_t from, to;
};

struct periods {
	VEC(struct period);
};

struct timeline {
	struct tasks *tasks;
	struct names *names;
	bool is_whole;	     /* it has the events of all tasks, and not only of the target */
	uint64_t began, now; /* the times of the first event and of the latest */
	size_t limit;	     /* of `bytes` */

	struct map lives; /* by tid */
	struct {
		VEC(struct turns);
	} cpus;
	struct periods gaps; /* in which events were lost, in order */
	struct map stacks;   /* by hash */
	size_t bytes;
};

struct life *timeline_life(struct timeline *timeline, int tid);
/* Forgets an earlier task that had the id. */
struct life *timeline_birth(struct timeline *timeline, int tid, uint64_t ts);
void life_note_name(struct life *life, const char *comm, uint64_t ts);
/* The name that the task had at that time. NULL if it is not known, or the id was another's. */
const char *timeline_name_at(const struct timeline *timeline, int tid, uint64_t ts);
/* The span takes over one use of each of its stacks. */
void timeline_add_span(struct timeline *timeline, struct life *life, struct span span);
void timeline_add_turn(struct timeline *timeline, int cpu, uint64_t start, int from, int to);
void timeline_add_gap(struct timeline *timeline, struct period gap);
/* When events were first lost in that period; `period.to` if none were. */
uint64_t timeline_first_gap(const struct timeline *timeline, struct period period);

/* The event's stack without the tracer's frames, nor those of a task that it interrupted. */
struct shared_stack *timeline_share_stack(struct timeline *timeline, const struct event *event);
void timeline_drop_stack(struct timeline *timeline, struct shared_stack *shared);

/* Call it between events: it may free any life. */
void timeline_trim(struct timeline *timeline);
void timeline_release(struct timeline *timeline);

/* Adds the parts of the task's time in those periods. See stage/parts.c. */
void timeline_explain(const struct timeline *timeline, int tid, const struct periods *periods,
		      struct parts *parts);
