/* The unwound user part of an event's stack. */
#pragma once

#include "output/view/view.h"

/* A line for each frame, and one more if the stack is cut or lost. */
void print_user_frames(const struct view *view, const struct stack *stack);
/* The members "ustack" and "ustack_end", each after a comma. */
void print_user_frames_json(const struct view *view, const struct stack *stack);
