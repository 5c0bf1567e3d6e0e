/* A place in a tree of rows, and which rows are unfolded. */
#pragma once

#include "base/map.h"
#include "output/index/row_tree.h"

struct cursor_step {
	uint64_t index; /* among its siblings */
	struct row row;
};

/* Set `rows`, and call cursor_refresh(). The first step is the tree's top, and then a root. */
struct cursor {
	struct row_tree *rows;
	VEC(struct cursor_step);
};

/* {0} has every row folded. */
struct folds {
	struct map by_id;
	uint64_t changes;
};

/* Call it whenever the tree has grown. Returns false while the tree has no row. */
bool cursor_refresh(struct cursor *cursor);
void cursor_copy(struct cursor *to, const struct cursor *from);
void cursor_release(struct cursor *cursor);

static inline const struct row *cursor_row(const struct cursor *cursor)
{
	return &vec_last(cursor)->row;
}

/* A root's is 1. */
static inline size_t cursor_depth(const struct cursor *cursor)
{
	return cursor->len - 1;
}

/* Each of these returns false, and stays, if there is no such row. */
bool cursor_parent(struct cursor *cursor);
bool cursor_child(struct cursor *cursor, uint64_t index);
bool cursor_sibling(struct cursor *cursor, uint64_t index);
/* In the order of the lines that `folds` leaves. If that is NULL, every row has a line. */
bool cursor_next(struct cursor *cursor, const struct folds *folds);
bool cursor_previous(struct cursor *cursor, const struct folds *folds);

/* The tree must have a row. */
void cursor_first(struct cursor *cursor);
void cursor_last(struct cursor *cursor, const struct folds *folds);
/* Goes to the row with this id, under the root with this index. */
void cursor_find(struct cursor *cursor, uint64_t root, uint64_t id);

/* Whether the children of the cursor's row have lines. */
bool is_unfolded(const struct folds *folds, const struct cursor *cursor);
/* Folds or unfolds the cursor's row, and with `deep` all that is under it too. */
void folds_set(struct folds *folds, const struct cursor *cursor, bool unfolded, bool deep);
/* Unfolds the rows above the cursor's. */
void folds_reveal(struct folds *folds, const struct cursor *cursor);
void folds_release(struct folds *folds);
