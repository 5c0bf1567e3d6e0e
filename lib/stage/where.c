/*
 * --where: passes on the whole trees of the root calls for which a condition holds. A probe fires
 * inside or outside its call, by which of it and the graph tracer was registered first. So a tree
 * may have to wait after its root has returned, while an interrupt has a tree of its own.
 */
#include <inttypes.h>

#include "stage/condition.h"
#include "stage/edge_probes.h"

struct where {
	struct stage stage;
	struct condition condition;
	bool only_hides;     /* the output wants no calls judged, and none of the probes' hits */
	bool passes_copies;  /* of events, as a later stage looks for a trigger */
	bool returns_follow; /* return probes have been seen to fire after the graph's exit */
	struct holder holders[CONTEXT_LEVELS];
	struct holder entry_hits[CONTEXT_LEVELS]; /* of each root, if they have keys for --by */
	struct edge_probes probes;
	uint64_t roots, judged, passed;
	struct error failure; /* of a stored condition that cannot be parsed */
};

/* A task's latest root in one context, or the hits that came before its entry. */
struct root {
	uint64_t func;
	enum {
		NO_CALL,
		BEFORE_ENTRY,
		IN_CALL,
		AFTER_EXIT
	} state;
	struct findings found;
	struct findings at_return; /* from the last return hit within the call */
	int unmatched_returns;	   /* those hits, less the calls of itself that it has made */
};

struct task_roots {
	struct task_edges edges; /* first, for stage/edge_probes.c */
	struct root at[CONTEXT_LEVELS];
	size_t open; /* the context of the tree that the task is in */
};

static void add_findings(struct findings *to, struct findings more)
{
	to->holds |= more.holds & ~to->known;
	to->known |= more.known;
}

static void forget_entry_hit(struct where *where, const struct task *task, size_t level)
{
	struct held_tree *hit = holder_find(&where->entry_hits[level], task);

	if (hit)
		holder_end(&where->entry_hits[level], hit);
}

static void keep_entry_hit(struct where *where, const struct event *event, size_t level)
{
	struct holder *hits = &where->entry_hits[level];

	if (where->stage.pipeline->source->metadata->filter.probed_keys.len &&
	    own_is_where_probe(event->payload.format) && !holder_find(hits, event->task))
		held_add(hits, holder_begin(hits, event->task), event);
}

static void play(struct where *where, size_t level, const struct held_tree *tree)
{
	struct pipeline *pipeline = where->stage.pipeline;
	const struct held_tree *hit = holder_find(&where->entry_hits[level], tree->task);
	const struct payload *outer = pipeline->root_hit;

	where->passed++;
	pipeline->omitted_calls += tree->omitted;
	pipeline->root_hit = hit ? &hit->at->extra->event.payload : outer;
	/* After the root come the hits of the user's own return probes. */
	for (const struct held *node = tree->at; node < tree->at + tree->len;
	     node = held_after(tree, node))
		held_play(&where->holders[level], tree, node, where->stage.next);
	pipeline->root_hit = outer;
}

static void settle(struct where *where, const struct task *task, size_t level)
{
	struct root *root = &((struct task_roots *)sink_task(where, task))->at[level];
	struct holder *holder = &where->holders[level];
	struct held_tree *tree = holder_find(holder, task);
	enum truth truth = where->condition.expr ? eval_findings(where->condition.expr, root->found)
						 : TRUTH_YES;

	if (!tree || truth == TRUTH_UNKNOWN)
		return;
	const struct call call = {.start.flags = tree->at->flags, .func = tree->at->func};

	where->judged++;
	edge_probes_end_root(&where->probes, &where->stage,
			     &(struct event){.task = task, .call = &call}, truth == TRUTH_YES);
	if (truth == TRUTH_YES)
		play(where, level, tree);
	forget_entry_hit(where, task, level);
	holder_end(holder, tree);
	root->state = NO_CALL;
}

static void enter_root(struct where *where, struct task_roots *roots, const struct event *event)
{
	size_t level = roots->open = context_level(event->at.flags);
	struct root *root = &roots->at[level];
	struct holder *holder = &where->holders[level];
	uint64_t func = names_start_of(stage_names(where), event->call->func);
	struct held_tree *unjudged = holder_find(holder, event->task);

	if (unjudged)
		holder_end(holder, unjudged);
	if (root->state != BEFORE_ENTRY || root->func != func) {
		forget_entry_hit(where, event->task, level);
		*root = (struct root){.func = func};
	}
	root->state = IN_CALL;
	where->roots++;
	held_add(holder, holder_begin(holder, event->task), event);
}

static void leave(struct where *where, struct task_roots *roots, struct held_tree *tree,
		  const struct event *event)
{
	struct root *root = &roots->at[roots->open];
	struct holder *holder = &where->holders[roots->open];
	struct held *call = held_close(holder, tree, event);
	uint64_t func = names_start_of(stage_names(where), event->call->func);

	if (call && event->split)
		held_extra(holder, tree, call)->split = *event->split;
	if (tree->open.len) {
		root->unmatched_returns -= func == root->func;
		return;
	}
	/* Where the entry was lost, only the exit says which function it is. */
	root->func = func;
	root->state = AFTER_EXIT;
	if (root->unmatched_returns > 0 && !where->returns_follow)
		add_findings(&root->found, root->at_return);
	condition_take_call(&where->condition, stage_names(where), event, &root->found);
	settle(where, event->task, roots->open);
}

/* Of the entry hits within a call, the first is its own. Of the return hits, the last may be. */
static void take_inner(struct where *where, struct task_roots *roots, const struct event *event)
{
	size_t level = roots->open;
	struct root *root = &roots->at[level];
	struct findings found = {0};
	bool is_return = probed_function(&where->stage, event, AT_RETURN) == root->func;

	if (!root->func ||
	    (!is_return && probed_function(&where->stage, event, AT_ENTRY) != root->func))
		return;
	condition_take_hit(&where->condition, stage_names(where), event, &found);
	if (!is_return) {
		add_findings(&root->found, found);
		keep_entry_hit(where, event, level);
	} else if (found.known) {
		add_findings(&found, root->at_return);
		root->at_return = found;
		root->unmatched_returns++;
	}
}

static void take_outer(struct where *where, struct task_roots *roots, const struct event *event,
		       bool is_hidden)
{
	size_t level = context_level(event->at.flags);
	struct root *root = &roots->at[level];
	struct holder *holder = &where->holders[level];
	struct held_tree *tree =
		root->state == AFTER_EXIT ? holder_find(holder, event->task) : NULL;
	uint64_t entered = probed_function(&where->stage, event, AT_ENTRY);

	if (tree && probed_function(&where->stage, event, AT_RETURN) == root->func) {
		where->returns_follow = true;
		condition_take_hit(&where->condition, stage_names(where), event, &root->found);
		if (!is_hidden)
			held_add(holder, tree, event);
		settle(where, event->task, level);
		return;
	}
	if (entered) {
		bool is_new = root->state != BEFORE_ENTRY || root->func != entered;

		if (is_new)
			*root = (struct root){entered, .state = BEFORE_ENTRY};
		if (is_new || is_hidden)
			forget_entry_hit(where, event->task, level);
		keep_entry_hit(where, event, level);
		condition_take_hit(&where->condition, stage_names(where), event, &root->found);
	}
	if (!is_hidden)
		edge_probes_take(&where->probes, &where->stage, event);
}

static void on_event(void *self, const struct event *event)
{
	struct where *where = self;
	bool is_hidden = event->excluded || (event->kind == EVENT_PLAIN && event->payload.format &&
					     own_is_where_probe(event->payload.format));

	if (event->kind == EVENT_LOST || event->task_event || (where->only_hides && !is_hidden)) {
		stage_pass(where, event);
		return;
	}
	if (!is_hidden && event->kind == EVENT_PLAIN && where->passes_copies) {
		struct event copy = *event;

		copy.excluded = EXCLUDED_AS_COPY;
		stage_pass(where, &copy);
	}
	struct task_roots *roots = sink_task(where, event->task);
	struct holder *holder = &where->holders[roots->open];
	struct root *root = &roots->at[roots->open];
	struct held_tree *tree = root->state == IN_CALL ? holder_find(holder, event->task) : NULL;

	if (event->kind == EVENT_ENTER && !tree) {
		enter_root(where, roots, event);
	} else if (event->kind == EVENT_ENTER) {
		held_add(holder, tree, event);
	} else if (event->kind == EVENT_LEAVE && tree) {
		leave(where, roots, tree, event);
	} else if (is_held_event(event) && !tree) {
		take_outer(where, roots, event, is_hidden);
	} else if (is_held_event(event)) {
		take_inner(where, roots, event);
		if (!is_hidden)
			held_add(holder, tree, event);
	}
}

/* The run's probes serve a later --where too, if they have all of its operands. */
static bool start_stored(void *self)
{
	struct where *where = self;
	struct pipeline *pipeline = where->stage.pipeline;
	const char *stored = pipeline->source->metadata->filter.where,
		   *given = pipeline->spec->where;
	struct error ignored;

	where->only_hides = !pipeline->judges_trees;
	where->condition.is_probed = true;
	where->passes_copies = pipeline->spec->stop.on == STOP_ON_EVENT &&
			       (stored || pipeline->source->metadata->filter.probed_keys.len);
	pipeline->has_selectors |= where->passes_copies;
	if (!stored)
		return pipeline->source->metadata->filter.probed_keys.len;
	if (condition_init(&where->condition, stored, true, &where->failure) < 0)
		pipeline->is_done = where->only_hides = where->stage.has_failed = true;
	if (where->only_hides || !given || !pipeline->spec->input)
		return true;
	AUTO(mem) char *both = str_format("(%s) && (%s)", stored, given);
	size_t operands = where->condition.operands.texts.len;

	condition_release(&where->condition);
	pipeline->has_applied_where =
		condition_init(&where->condition, both, true, &ignored) == 0 &&
		where->condition.operands.texts.len == operands;
	if (!pipeline->has_applied_where) {
		condition_release(&where->condition);
		condition_init(&where->condition, stored, true, &ignored);
	}
	return true;
}

static bool start_given(void *self)
{
	struct where *where = self;
	struct pipeline *pipeline = where->stage.pipeline;

	pipeline->wants_hits =
		pipeline->spec->where && pipeline->judges_trees && !pipeline->has_applied_where &&
		condition_init(&where->condition, pipeline->spec->where, false, &where->failure) ==
			0;
	return pipeline->wants_hits;
}

static int check(void *self, struct error *err)
{
	const struct where *where = self;
	const char *source = where->stage.pipeline->source->name;

	if (!where->stage.has_failed)
		return where->condition.is_probed ? 0
						  : condition_check(&where->condition, source, err);
	if (err)
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "cannot apply the --where that %s stores: %s", source,
			   where->failure.message);
	return -1;
}

static void explain(void *self)
{
	const struct where *where = self;
	diag_fn *say = where->stage.pipeline->say;

	if (where->judged && !where->passed)
		say(DIAG_NOTE, "--where holds for none of the %" PRIu64 " root calls",
		    where->judged);
	if (where->roots > where->judged)
		say(DIAG_NOTE,
		    "%" PRIu64 " root calls are left out because a value for --where is missing",
		    where->roots - where->judged);
}

static void release(void *self)
{
	struct where *where = self;

	condition_release(&where->condition);
	for (size_t level = 0; level < CONTEXT_LEVELS; level++) {
		holder_release(&where->holders[level]);
		holder_release(&where->entry_hits[level]);
	}
	edge_probes_release(&where->probes);
}

const struct stage_type stored_where_stage = {
	.size = sizeof(struct where),
	.task_size = sizeof(struct task_roots),
	.start = start_stored,
	.event = on_event,
	.check = check,
	.explain = explain,
	.release = release,
};

const struct stage_type where_stage = {
	.size = sizeof(struct where),
	.task_size = sizeof(struct task_roots),
	.only_recordings = true,
	.start = start_given,
	.event = on_event,
	.check = check,
	.explain = explain,
	.release = release,
};
