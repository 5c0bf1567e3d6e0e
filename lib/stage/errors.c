/*
 * --errors: passes on each outermost call that failed, with the calls below it that returned the
 * same error. A call that succeeds has dealt with whatever failed within it. A tree is pruned as
 * each call ends, so little of it is ever held.
 */
#include "base/errnos.h"
#include "event/outcome.h"
#include "stage/edge_probes.h"

#define MAX_IN_DOUBT 100

struct errors {
	struct stage stage;
	struct holder holder;
	struct edge_probes probes;
	uint64_t results; /* calls whose value could be judged */
	uint64_t chains;
	uint64_t unknown;	 /* calls in those chains with no value */
	struct strings in_doubt; /* the first few functions of the chains that have such calls */
};

static struct outcome judge(struct errors *errors, const struct event *leave)
{
	const struct value_type *type = result_type(stage_names(errors), leave->call->func);

	if (!leave->has_retval)
		return (struct outcome){type_can_fail(type) ? OUTCOME_UNKNOWN : OUTCOME_NEUTRAL, 0};
	errors->results += type && type_can_fail(type);
	return outcome_of(type, leave->retval, errors->stage.pipeline->source->machine->long_size);
}

/*
 * Marks what lies on no path from `call` down to one that returned `error`, or any error if that
 * is 0. Returns the surest of the outcomes that remain.
 */
static enum outcome_kind keep_paths(struct held_tree *tree, struct held *call, int error)
{
	enum outcome_kind surest = OUTCOME_NEUTRAL;
	unsigned int kept_level = 0; /* of the next call that remains */

	for (struct held *node = call + 1, *end; node <= vec_last(tree); node = end) {
		end = node->error ? held_after(tree, node) : node + 1;
		for (struct held *each = node; each < end; each++)
			each->is_dropped = !node->is_event &&
					   (!node->error || (error && node->error != error));
		if (node->error && !node->is_dropped)
			surest = MAX(surest, (enum outcome_kind)node->outcome);
	}
	for (struct held *node = vec_last(tree); node > call; node--) {
		if (node->is_event || (node->is_dropped && node->level >= kept_level))
			continue;
		node->is_dropped = false;
		kept_level = node->level;
	}
	return surest;
}

/* If no callee is known to have failed, only those without a value can have. */
static void keep_unknown(struct held_tree *tree, struct held *call)
{
	for (struct held *node = call + 1; node <= vec_last(tree); node++)
		node->is_dropped = !node->is_event && node->outcome != OUTCOME_UNKNOWN;
}

static bool is_interrupt(const struct held_tree *tree, const struct held *call)
{
	return tree->open.len &&
	       context_level(call->flags) > context_level(tree->at[*vec_last(&tree->open)].flags);
}

/* `call` has just ended, so all that follows it is its own. */
static void prune(struct errors *errors, struct held_tree *tree, struct held *call)
{
	if (call->outcome == OUTCOME_SUCCEEDED || is_interrupt(tree, call)) {
		call->is_dropped = true;
	} else if (call->outcome == OUTCOME_NEUTRAL) {
		call->is_dropped = keep_paths(tree, call, 0) == OUTCOME_NEUTRAL;
	} else if (call->error) {
		enum outcome_kind below = keep_paths(tree, call, call->error);

		if (below == OUTCOME_NEUTRAL)
			keep_unknown(tree, call);
		call->outcome = MAX(below, (enum outcome_kind)call->outcome) & 0xf;
	}
	if (call->outcome != OUTCOME_UNKNOWN || call->is_dropped)
		held_sweep(&errors->holder, tree, call);
}

static void note_doubts(struct errors *errors, const struct held *first, const struct held *end)
{
	uint64_t before = errors->unknown;

	for (const struct held *node = first; node < end; node++)
		errors->unknown += node->retval_missing;
	for (const struct held *node = first; errors->unknown > before && node < end; node++) {
		const struct name *name = names_get(stage_names(errors), node->func);

		if (name->known && errors->in_doubt.len <= MAX_IN_DOUBT &&
		    !strings_has(&errors->in_doubt, name->text))
			strings_add(&errors->in_doubt, name->text);
	}
}

static void play_chains(struct errors *errors, struct held_tree *tree)
{
	uint64_t before = errors->chains;

	for (struct held *node = tree->at, *end; node < tree->at + tree->len; node = end) {
		end = node->error ? held_after(tree, node) : node + 1;
		if (node->outcome != OUTCOME_FAILED)
			continue;
		errors->chains++;
		note_doubts(errors, node, end);
		edge_probes_play_inner(&errors->stage, &errors->holder, tree, node);
	}
	if (errors->chains > before)
		errors->stage.pipeline->omitted_calls += tree->omitted;
}

static void leave(struct errors *errors, struct held_tree *tree, const struct event *event)
{
	struct outcome outcome = judge(errors, event);
	struct held *call = held_close(&errors->holder, tree, event);

	if (!call)
		return;
	call->outcome = outcome.kind & 0xf;
	call->error = (unsigned int)outcome.error & MAX_ERRNO;
	call->retval_missing = outcome.kind == OUTCOME_UNKNOWN && !event->exit_lost;
	if (event->split)
		held_extra(&errors->holder, tree, call)->split = *event->split;
	prune(errors, tree, call);
	if (tree->open.len)
		return;
	edge_probes_end_root(&errors->probes, &errors->stage, event,
			     tree->len && tree->at->outcome == OUTCOME_FAILED);
	play_chains(errors, tree);
	holder_end(&errors->holder, tree);
}

static void on_event(void *self, const struct event *event)
{
	struct errors *errors = self;

	if (event->kind == EVENT_LOST || event->task_event) {
		stage_pass(errors, event);
		return;
	}
	struct held_tree *tree = holder_find(&errors->holder, event->task);

	/* A caller that cannot fail is not waited for: a kernel thread's loop may never end. */
	if (!tree && event->kind == EVENT_ENTER &&
	    type_can_fail(result_type(stage_names(errors), event->call->func)))
		tree = holder_begin(&errors->holder, event->task);
	if (tree && (event->kind == EVENT_ENTER || is_held_event(event)))
		held_add(&errors->holder, tree, event);
	else if (tree && event->kind == EVENT_LEAVE)
		leave(errors, tree, event);
	else if (is_held_event(event))
		edge_probes_take(&errors->probes, &errors->stage, event);
}

static bool start(void *self)
{
	struct errors *errors = self;
	const struct pipeline *pipeline = errors->stage.pipeline;

	errors->holder.limit = pipeline->held_limit;
	errors->holder.tree_limit = pipeline->held_tree_limit;
	return pipeline->calltree.errors;
}

static void explain(void *self)
{
	const struct errors *errors = self;
	diag_fn *say = errors->stage.pipeline->say;
	AUTO(mem) char *names = strings_join(&errors->in_doubt, ",");

	if (!errors->chains && errors->results) {
		say(DIAG_NOTE, "none of the outermost calls returned an error");
		say(DIAG_HINT,
		    "one that a caller dealt with shows if -G names the function that returned it");
	} else if (!errors->chains && errors->stage.sink.taken) {
		say(DIAG_NOTE, "no call had a value that could be an error");
		say(DIAG_HINT,
		    "only functions that return an int, a long or a pointer can: trace one of those");
	}
	if (!errors->unknown)
		return;
	say(DIAG_NOTE,
	    "the error may have come from a call whose value was not taken, shown as ret=?");
	if (errors->in_doubt.len <= MAX_IN_DOUBT)
		say(DIAG_HINT, "for their values, trace again with -T %s", names);
	else
		say(DIAG_HINT, "for their values, name them with -T");
}

static void release(void *self)
{
	struct errors *errors = self;

	holder_release(&errors->holder);
	edge_probes_release(&errors->probes);
	strings_release(&errors->in_doubt);
}

const struct stage_type errors_stage = {
	.size = sizeof(struct errors),
	.task_size = sizeof(struct task_edges),
	.start = start,
	.event = on_event,
	.explain = explain,
	.release = release,
};
