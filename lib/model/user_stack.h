/* The model's part for unwound user stacks: live from the join, and in a file from a record. */
#pragma once

#include "model/model.h"

/* Keeps a kft:user_frames record for the event that follows it. */
void user_stack_keep(struct model *model, const struct event *event);
/* Adds its user frames, if it has any, to the event's stack. */
void user_stack_attach(struct model *model, struct event *event);
