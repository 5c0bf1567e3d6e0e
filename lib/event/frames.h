/* Tells the tracer's own frames in a kernel stack from the traced code's. */
#pragma once

#include "event/event.h"
#include "event/names.h"

/*
 * Globs of the functions that run as an interrupt begins or ends, while the kernel's flags still
 * say that a task runs. NULL ends them.
 */
extern const char *const interrupt_edges[];

/* How many of a stack's first frames are the tracer's own. */
size_t tracer_frames(struct names *names, const struct event *event);
/* These are the tracer's too, wherever they are. */
bool is_return_hook(struct names *names, uint64_t frame);
/* Whether the frames after this one are those of whatever an interrupt landed on. */
bool is_interrupt_entry(struct names *names, uint64_t frame);
/* The mechanics of entering the kernel, sleeping and waking, which tell nothing of the cause. */
bool is_plumbing(struct names *names, uint64_t frame);
bool kernel_stack_is_cut(struct names *names, const struct stack *stack);
