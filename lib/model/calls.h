/* Pairs entries with exits for each task, since tasks sleep and move between CPUs. */
#pragma once

#include "base/map.h"
#include "event/sink.h"

struct calls {
	struct sink *sink;
	const uint64_t *record;	  /* the number of the current record */
	TAILQ_HEAD(, task) open;  /* the tasks that are in a call */
	struct map by_cpu_buffer; /* those tasks, by the buffer of their last record */
	uint64_t losses;
	uint64_t too_deep;		       /* calls that the kernel had no room to trace */
	struct event usual_enter, usual_leave; /* reused, so that they need no clearing */
};

void calls_init(struct calls *calls, const uint64_t *record);
void calls_release(struct calls *calls);

/* These infer, from the depths, which calls have lost an end. The first takes the call's stack. */
void calls_enter(struct calls *calls, struct task *task, const struct cpu_buffer *cpu_buffer,
		 const struct call *call);
/* `leave` lacks only its call. `too_deep` is the task's running count, from the record. */
void calls_leave(struct calls *calls, struct task *task, struct event *leave,
		 const struct cpu_buffer *cpu_buffer, uint64_t func, int depth, uint32_t too_deep);

/* These infer nothing. */
void calls_push(struct calls *calls, struct task *task, const struct call *call, const char *comm);
void calls_pop(struct calls *calls, struct task *task, struct event *leave);

/* Ends the task's calls at this depth and deeper, whose exits will not be seen. */
void calls_cut_from(struct calls *calls, struct task *task, int depth);
/* Ends all the task's calls, whose exits will not be seen. */
void calls_cut(struct calls *calls, struct task *task);
/* The same for each task that was last seen in a buffer that lost events. NULL means all tasks. */
void calls_cut_cpu_buffer(struct calls *calls, const struct cpu_buffer *cpu_buffer);

/* Frees the calls, and the stacks of the first `in_use`. */
void call_list_release(struct call_list *list, size_t in_use);

static inline struct call *calls_innermost(const struct task *task)
{
	return task->calls.at[task->open - 1];
}

/* -1 if it is in no call. */
static inline int calls_innermost_depth(const struct task *task)
{
	return task->open ? calls_innermost(task)->depth : -1;
}
