/*
 * Takes whole trees of calls out of a recording, before the model sees them, so that other models
 * can pair them. A task's records are held from a root's entry to its exit. If anything comes that
 * could bear on them, such as a loss or an exec, the model gets them after all. So the model ends
 * in the same state either way, and each call gives the same events, but for their times and task.
 */
#pragma once

#include "model/model.h"

/* The id that the records of every whole tree have. */
#define ROOT_TREES_TID 1

struct root_trees;

/* NULL if the model's source has no graph that can be split. */
struct root_trees *root_trees_new(struct model *model);
void root_trees_free(struct root_trees *trees);

/*
 * Give it each record from the merge; it may take the next ones itself. False means that the record
 * is for model_take(). A root's exit appends its tree to `whole`, for page_of_records().
 */
bool root_trees_take(struct root_trees *trees, const struct record *record, struct buf *whole);
/* Gives the model all that is held. */
void root_trees_give_back(struct root_trees *trees);
