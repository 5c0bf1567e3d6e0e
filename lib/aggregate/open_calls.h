/*
 * Each task's open calls as an aggregate has been shown them, which tells a call's own time from
 * its callees'. It goes only by the nesting of the events, so any filter may come before it.
 */
#pragma once

#include "base/map.h"
#include "event/event.h"

/* Sums stop here, so that what a file claims never turns negative in a table. */
static inline uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* For an EVENT_LEAVE. A call with an end that was not seen is cut, and has no time. */
static inline bool call_is_whole(const struct event *leave)
{
	return !leave->exit_lost && !leave->call->entry_lost;
}

struct open_call {
	void *tally;	/* the user's: where it is counted */
	uint64_t below; /* the time of the whole calls under it so far */
	uint64_t inner; /* the user's too */
};

struct open_stack {
	VEC(struct open_call); /* outermost first; push one for each EVENT_ENTER */
};

/* One that is zeros is empty. */
struct open_calls {
	const struct task *task;
	struct open_stack *stack; /* that task's */
	struct map others;	  /* those that are not empty */
};

void open_calls_turn_to(struct open_calls *open, const struct task *task);
void open_calls_release(struct open_calls *open);

/* It lasts until the next call. */
static inline struct open_stack *open_calls_of(struct open_calls *open, const struct task *task)
{
	if (open->task != task)
		open_calls_turn_to(open, task);
	return open->stack;
}

/* Ends the innermost call, and returns its self time. */
static inline uint64_t open_stack_pop(struct open_stack *stack, const struct event *leave)
{
	uint64_t below = stack->at[--stack->len].below;
	/* The clocks of two CPUs may differ by enough for a callee to outlast its caller. */
	uint64_t took = call_is_whole(leave) ? MAX(leave->duration, below) : below;

	if (stack->len)
		vec_last(stack)->below = sum_of(vec_last(stack)->below, took);
	return took - below;
}
