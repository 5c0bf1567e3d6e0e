#include "output/index/cursor.h"

/* Of the changes that apply to a row, the one with the highest number holds. */
struct fold_change {
	uint64_t number;
	bool unfolds;
};

struct fold {
	struct fold_change own, deep;
};

bool cursor_refresh(struct cursor *cursor)
{
	if (!cursor->len)
		vec_push(cursor, (struct cursor_step){0});
	cursor->at[0].row = cursor->rows->top->row;
	for (size_t i = 1; i < cursor->len; i++)
		cursor->at[i].row =
			row_tree_child(cursor->rows, &cursor->at[i - 1].row, cursor->at[i].index);
	return cursor_depth(cursor) || cursor_child(cursor, 0);
}

void cursor_copy(struct cursor *to, const struct cursor *from)
{
	to->rows = from->rows;
	to->len = 0;
	vec_each(step, from)
		vec_push(to, *step);
}

void cursor_release(struct cursor *cursor)
{
	vec_free(cursor);
}

bool cursor_parent(struct cursor *cursor)
{
	if (cursor_depth(cursor) <= 1)
		return false;
	cursor->len--;
	return true;
}

bool cursor_child(struct cursor *cursor, uint64_t index)
{
	if (index >= cursor_row(cursor)->count)
		return false;
	struct cursor_step step = {index, row_tree_child(cursor->rows, cursor_row(cursor), index)};

	vec_push(cursor, step);
	return true;
}

bool cursor_sibling(struct cursor *cursor, uint64_t index)
{
	if (index >= vec_last(cursor)[-1].row.count)
		return false;
	cursor->len--;
	return cursor_child(cursor, index);
}

bool cursor_next(struct cursor *cursor, const struct folds *folds)
{
	if (cursor_row(cursor)->count && is_unfolded(folds, cursor))
		return cursor_child(cursor, 0);
	for (size_t level = cursor_depth(cursor); level; level--) {
		uint64_t next = cursor->at[level].index + 1;

		if (next < cursor->at[level - 1].row.count) {
			cursor->len = level;
			return cursor_child(cursor, next);
		}
	}
	return false;
}

static void descend_to_last(struct cursor *cursor, const struct folds *folds)
{
	while (cursor_row(cursor)->count && is_unfolded(folds, cursor))
		cursor_child(cursor, cursor_row(cursor)->count - 1);
}

bool cursor_previous(struct cursor *cursor, const struct folds *folds)
{
	if (!vec_last(cursor)->index)
		return cursor_parent(cursor);
	cursor_sibling(cursor, vec_last(cursor)->index - 1);
	descend_to_last(cursor, folds);
	return true;
}

void cursor_first(struct cursor *cursor)
{
	cursor->len = 1;
	cursor_child(cursor, 0);
}

void cursor_last(struct cursor *cursor, const struct folds *folds)
{
	cursor->len = 1;
	cursor_child(cursor, cursor_row(cursor)->count - 1);
	descend_to_last(cursor, folds);
}

/* Under one root, ids grow in the order of the lines. */
void cursor_find(struct cursor *cursor, uint64_t root, uint64_t id)
{
	cursor->len = 1;
	cursor_child(cursor, root);
	while (cursor_row(cursor)->id < id && cursor_row(cursor)->count) {
		uint64_t low = 0, high = cursor_row(cursor)->count;

		while (high - low > 1) {
			uint64_t middle = low + (high - low) / 2;

			if (row_tree_child(cursor->rows, cursor_row(cursor), middle).id <= id)
				low = middle;
			else
				high = middle;
		}
		cursor_child(cursor, low);
	}
}

bool is_unfolded(const struct folds *folds, const struct cursor *cursor)
{
	struct fold_change last = {0};

	if (!folds)
		return true;
	vec_each(step, cursor) {
		const struct fold *fold = map_get(&folds->by_id, step->row.id);

		if (fold && fold->deep.number > last.number)
			last = fold->deep;
		if (fold && step == vec_last(cursor) && fold->own.number > last.number)
			last = fold->own;
	}
	return last.unfolds;
}

static void change(struct folds *folds, uint64_t id, bool unfolded, bool deep)
{
	struct fold *fold = map_get(&folds->by_id, id);

	if (!fold)
		map_put(&folds->by_id, id, fold = mem_zalloc(sizeof(*fold)));
	*(deep ? &fold->deep : &fold->own) = (struct fold_change){++folds->changes, unfolded};
}

void folds_set(struct folds *folds, const struct cursor *cursor, bool unfolded, bool deep)
{
	change(folds, cursor_row(cursor)->id, unfolded, deep);
}

void folds_reveal(struct folds *folds, const struct cursor *cursor)
{
	for (size_t level = 1; level < cursor_depth(cursor); level++)
		change(folds, cursor->at[level].row.id, true, false);
}

void folds_release(struct folds *folds)
{
	map_release_values(&folds->by_id);
}
