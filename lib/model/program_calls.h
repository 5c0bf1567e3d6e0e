/*
 * Pairs the hits of kft's uprobes on a program's functions. The kernel counts no depth for these,
 * so the stack pointer tells which calls have been left without a return. A task's program calls
 * are its outermost ones, and the kernel's nest under them.
 */
#pragma once

#include "model/calls.h"

struct program_layout {
	enum call_origin origin; /* CALL_OF_KERNEL if the record is from no such probe */
	enum event_kind kind;
	const struct field *func, *caller, *sp, *goroutine, *stack_top, *result;
};

struct program_calls {
	struct map goroutines; /* the open calls of Go programs, which can end on another thread */
};

struct program_layout program_layout_of(const struct format *format);
/* Takes the call's stack. */
void program_calls_enter(struct program_calls *program, struct calls *calls, struct task *task,
			 const struct program_layout *layout, const struct record *record,
			 const struct payload *hit, struct call *call);
/* A return whose entry was not seen has no duration, and is dropped. */
void program_calls_leave(struct program_calls *program, struct calls *calls, struct task *task,
			 const struct program_layout *layout, const struct record *record,
			 struct event *leave);
/*
 * For a filtered copy, whose marks do the pairing. Call it for each hit. It returns the duration
 * of the call that the hit ends, and sets its function.
 */
uint64_t program_calls_follow(struct program_calls *program, const struct program_layout *layout,
			      const struct event *hit, uint64_t *func);
void program_calls_release(struct program_calls *program);
