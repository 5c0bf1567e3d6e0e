/* The unwound user part of an event's stack. */
#pragma once

#include "output/output.h"

/* `i` is below the stack's `user_depth`. Never NULL. */
const struct user_frame *user_frame_at(const struct output *view, const struct stack *stack,
				       size_t i);
/* A line for each frame, and one more if the stack is cut or lost. */
void print_user_frames(const struct output *view, const struct stack *stack);
/* The members "ustack" and "ustack_end", each after a comma. */
void print_user_frames_json(const struct output *view, const struct stack *stack);
