/* Shortens a finished tree for reading. */
#pragma once

#include "stage/calltree_buffer.h"
#include "stage/stage.h"

/* The longest run of calls whose repeats are looked for. */
#define FOLD_PERIOD 16
/* A call that takes more than one part in this many of the root's time always shows. */
#define FOLD_SHARE 10

/*
 * Calls that only repeat the ones before them become a count. Calls are not alike if they show
 * different arguments or return values.
 */
void fold_repeats(struct holder *holder, struct held_tree *tree, const struct stage *stage);
/* A long tree keeps only the calls that hold its time. Its root gets the count of the others. */
void fold_quick_calls(struct holder *holder, struct held_tree *tree);
