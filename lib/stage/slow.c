/* --slower-than: passes on the whole trees of the root calls that took longer. */
#include "stage/fold.h"
#include "stage/why.h"

struct slow {
	struct sink sink;
	struct sink *next;
	struct why *why;
	struct model *model;
	struct holder holder;
};

static void judge(struct slow *slow, struct held_tree *tree, const struct event *leave)
{
	struct why *why = slow->why;
	struct held *root = tree->at;

	if (leave->split && leave->split->unfinished)
		root->duration = time_split_total(leave->split);
	why->totals.roots++;
	why->totals.slowest = MAX(why->totals.slowest, root->duration);
	if (root->duration <= why->spec.slower_than)
		return;
	why->totals.slow++;
	why->totals.unsplit += !leave->split && !root->entry_lost && !root->exit_lost;
	slow->model->omitted_calls += tree->omitted;
	if (leave->split)
		held_extra(&slow->holder, tree, root)->split = *leave->split;
	if (why->folds && !why->spec.errors)
		fold_repeats(&slow->holder, tree, why->shows_values);
	held_play(&slow->holder, tree, root, slow->next);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct slow *slow = (struct slow *)sink;

	if (event->kind == EVENT_LOST || event->task_event) {
		slow->next->event(slow->next, event);
		return;
	}
	struct held_tree *tree = holder_find(&slow->holder, event->task);

	if (event->kind == EVENT_ENTER) {
		held_add(&slow->holder, tree ?: holder_begin(&slow->holder, event->task), event);
	} else if (tree && why_is_held(event)) {
		held_add(&slow->holder, tree, event);
	} else if (tree && event->kind == EVENT_LEAVE) {
		held_close(&slow->holder, tree, event);
		if (tree->open.len)
			return;
		judge(slow, tree, event);
		holder_end(&slow->holder, tree);
	}
}

static void on_settle(struct sink *sink, uint64_t until)
{
	struct sink *next = ((struct slow *)sink)->next;

	next->settle(next, until);
}

static void on_free(struct sink *sink)
{
	struct slow *slow = (struct slow *)sink;

	slow->next->free(slow->next);
	holder_release(&slow->holder);
	free(slow);
}

struct sink *why_slow(struct why *why, struct model *model, struct sink *next)
{
	if (!why->spec.slow)
		return next;
	struct slow *slow = mem_zalloc(sizeof(*slow));

	*slow = (struct slow){.sink = {on_event, on_settle, on_free},
			      .next = next,
			      .why = why,
			      .model = model,
			      .holder = {.limit = why->limit, .tree_limit = why->tree_limit}};
	return &slow->sink;
}
