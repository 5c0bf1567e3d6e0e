/* --slower-than: passes on the whole trees of the root calls that took longer. */
#include <inttypes.h>

#include "stage/edge_probes.h"
#include "stage/fold.h"
#include "stage/tree_waits.h"

struct slow {
	struct stage stage;
	struct holder holder;
	struct edge_probes probes;
	uint64_t roots, slowest;
	uint64_t passed, unsplit; /* trees, and those of them whose time is not split */
};

static bool start(void *self)
{
	struct slow *slow = self;
	const struct pipeline *pipeline = slow->stage.pipeline;

	slow->holder.limit = pipeline->held_limit;
	slow->holder.tree_limit = pipeline->held_tree_limit;
	return pipeline->calltree.slow;
}

static void judge(struct slow *slow, struct held_tree *tree, const struct event *leave)
{
	struct pipeline *pipeline = slow->stage.pipeline;
	struct held *root = tree->at;

	if (leave->split && leave->split->unfinished)
		root->duration = time_split_total(leave->split);
	slow->roots++;
	slow->slowest = MAX(slow->slowest, root->duration);
	bool is_slow = root->duration > pipeline->calltree.slower_than;

	edge_probes_end_root(&slow->probes, &slow->stage, leave, is_slow);
	if (!is_slow)
		return;
	slow->passed++;
	slow->unsplit += !leave->split && !root->entry_lost && !root->exit_lost;
	pipeline->omitted_calls += tree->omitted;
	if (leave->split)
		held_extra(&slow->holder, tree, root)->split = *leave->split;
	if (pipeline->folds_quick_calls && !pipeline->calltree.errors)
		fold_quick_calls(&slow->holder, tree);
	if (pipeline->timeline)
		tree_add_waits(&slow->holder, tree, pipeline->timeline);
	if (pipeline->folds_repeats && !pipeline->calltree.errors)
		fold_repeats(&slow->holder, tree, &slow->stage);
	held_play(&slow->holder, tree, root, slow->stage.next);
}

static void on_event(void *self, const struct event *event)
{
	struct slow *slow = self;

	if (event->kind == EVENT_LOST || event->task_event) {
		stage_pass(slow, event);
		return;
	}
	if (event->tally) {
		slow->roots += event->tally->count;
		slow->slowest = MAX(slow->slowest, event->tally->max);
		return;
	}
	struct held_tree *tree = holder_find(&slow->holder, event->task);

	if (event->kind == EVENT_ENTER) {
		held_add(&slow->holder, tree ?: holder_begin(&slow->holder, event->task), event);
	} else if (tree && is_held_event(event)) {
		held_add(&slow->holder, tree, event);
	} else if (is_held_event(event)) {
		edge_probes_take(&slow->probes, &slow->stage, event);
	} else if (tree && event->kind == EVENT_LEAVE) {
		held_close(&slow->holder, tree, event);
		if (tree->open.len)
			return;
		judge(slow, tree, event);
		holder_end(&slow->holder, tree);
	}
}

static int check(void *self, struct error *err)
{
	const struct pipeline *pipeline = ((struct stage *)self)->pipeline;
	const struct model *model = pipeline->model;

	if (!err || !model->has_ended || model->calls.by_cpu_buffer.len || !pipeline->traced ||
	    pipeline->source->metadata->filter.calltree.slow)
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE, "cannot find slow calls: %s has no durations",
		   pipeline->source->name);
	return error_hint(err, "record with: kft record --slower-than TIME -G FUNCTION");
}

static void explain(void *self)
{
	const struct slow *slow = self;
	const struct pipeline *pipeline = slow->stage.pipeline;

	if (!slow->passed && slow->roots) {
		pipeline->say(DIAG_NOTE, "no root call took that long");
		pipeline->say(DIAG_HINT, "the slowest of %" PRIu64 " took %.3f ms", slow->roots,
			      (double)slow->slowest / NS_PER_MS);
	}
	if (!slow->unsplit || !pipeline->spec->input)
		return;
	if (pipeline->has_switches)
		pipeline->say(
			DIAG_NOTE,
			"%" PRIu64
			" calls ended before the first sched_switch of %s, so their times are not split",
			slow->unsplit, pipeline->source->name);
	else
		pipeline->say(DIAG_NOTE, "%s lacks the scheduler's events, so times are not split",
			      pipeline->source->name);
	pipeline->say(DIAG_HINT,
		      "'kft record --slower-than TIME', without -C, splits every call's");
}

static void release(void *self)
{
	holder_release(&((struct slow *)self)->holder);
	edge_probes_release(&((struct slow *)self)->probes);
}

const struct stage_type slow_stage = {
	.size = sizeof(struct slow),
	.task_size = sizeof(struct task_edges),
	.start = start,
	.event = on_event,
	.check = check,
	.explain = explain,
	.release = release,
};
