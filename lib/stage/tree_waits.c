#include "stage/tree_waits.h"

#include "stage/fold.h"

/* A wait is shown if it has at least this share of the root's time. */
#define LEAST_SHARE 50

struct annotator {
	struct holder *holder;
	struct held_tree *tree;
	const struct timeline *timeline;
	struct period whole;
};

/* A call that hangs has no exit, and lasts as long as the root. */
static struct period period_of(const struct annotator *annotator, const struct held *node)
{
	return (struct period){node->start, node->exit_lost && annotator->tree->at->exit_lost
						    ? annotator->whole.to
						    : MAX(node->start, node->end)};
}

/* Takes over `parts`. The root's split has the rest of the time. */
static void keep_waits(const struct annotator *annotator, struct held *node, struct parts *parts,
		       uint64_t least)
{
	bool is_kept = false;

	vec_each(part, parts) {
		if (!part->level)
			is_kept = (part->kind == PART_ASLEEP || part->kind == PART_RUNNABLE) &&
				  part->duration >= least;
		if (!is_kept)
			continue;
		vec_push(&held_extra(annotator->holder, annotator->tree, node)->waits, *part);
		part->stack = NULL;
	}
	parts_release(parts);
}

static void annotate(const struct annotator *annotator, struct held *node)
{
	const struct held *end = held_after(annotator->tree, node);
	uint64_t total = annotator->whole.to - annotator->whole.from;
	struct period rest = period_of(annotator, node);
	struct periods own = {0};
	struct parts parts = {0};

	for (struct held *child = node + 1; child < end;
	     child = held_after(annotator->tree, child)) {
		struct period period = period_of(annotator, child);

		if (child->is_event || period.to - period.from <= total / FOLD_SHARE)
			continue;
		annotate(annotator, child);
		if (rest.from < period.from)
			vec_push(&own, (struct period){rest.from, period.from});
		rest.from = period.to;
	}
	if (rest.from < rest.to)
		vec_push(&own, rest);
	timeline_explain(annotator->timeline, annotator->tree->task->tid, &own, &parts);
	keep_waits(annotator, node, &parts, total / LEAST_SHARE);
	vec_free(&own);
}

void tree_add_waits(struct holder *holder, struct held_tree *tree, const struct timeline *timeline)
{
	struct held *root = tree->at;
	const struct annotator annotator = {
		holder,
		tree,
		timeline,
		{root->start, MAX(root->end, root->start + root->duration)}};

	annotate(&annotator, root);
}
