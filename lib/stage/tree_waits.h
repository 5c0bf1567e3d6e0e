/* Notes, at the longest calls of a held tree, where the task slept and who woke it. */
#pragma once

#include "stage/calltree_buffer.h"
#include "stage/timeline.h"

/* Each wait goes to the innermost of those calls that it fell in. */
void tree_add_waits(struct holder *holder, struct held_tree *tree, const struct timeline *timeline);
