/*
 * --errors: passes on each outermost call that failed, with the calls below it that returned the
 * same error. A call that succeeds has dealt with whatever failed within it. A tree is pruned as
 * each call ends, so little of it is ever held.
 */
#include "event/outcome.h"
#include "stage/calltree_buffer.h"
#include "stage/why.h"

struct errors {
	struct sink sink;
	struct sink *next;
	struct why *why;
	struct model *model;
	struct holder holder;
};

static struct outcome judge(const struct errors *errors, const struct event *leave)
{
	const struct value_type *type = result_type(&errors->model->names, leave->call->func);

	if (!leave->has_retval)
		return (struct outcome){type_can_fail(type) ? OUTCOME_UNKNOWN : OUTCOME_MUTE, 0};
	errors->why->totals.results += type && type_can_fail(type);
	return outcome_of(type, leave->retval, errors->model->machine->long_size);
}

/*
 * Marks what lies on no path from `call` down to one that returned `error`, or any error if that
 * is 0. Returns the surest of the outcomes that remain.
 */
static enum outcome_kind keep_paths(struct held_tree *tree, struct held *call, int error)
{
	enum outcome_kind surest = OUTCOME_MUTE;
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

/* Where no callee is known to have failed, those without a value are all that is left to suspect.
 */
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
	} else if (call->outcome == OUTCOME_MUTE) {
		call->is_dropped = keep_paths(tree, call, 0) == OUTCOME_MUTE;
	} else if (call->error) {
		enum outcome_kind below = keep_paths(tree, call, call->error);

		if (below == OUTCOME_MUTE)
			keep_unknown(tree, call);
		call->outcome = (uint8_t)MAX(below, (enum outcome_kind)call->outcome);
	}
	if (call->outcome != OUTCOME_UNKNOWN || call->is_dropped)
		held_sweep(&errors->holder, tree, call);
}

static void note_doubts(struct errors *errors, const struct held *first, const struct held *end)
{
	struct why_totals *totals = &errors->why->totals;
	uint64_t before = totals->unknown;

	for (const struct held *node = first; node < end; node++)
		totals->unknown += node->retval_missing;
	for (const struct held *node = first; totals->unknown > before && node < end; node++) {
		const struct name *name = names_get(&errors->model->names, node->func);

		if (name->known && totals->in_doubt.len <= MAX_IN_DOUBT &&
		    !strings_has(&totals->in_doubt, name->text))
			strings_add(&totals->in_doubt, name->text);
	}
}

static void play_chains(struct errors *errors, struct held_tree *tree)
{
	uint64_t before = errors->why->totals.chains;

	for (struct held *node = tree->at, *end; node < tree->at + tree->len; node = end) {
		end = node->error ? held_after(tree, node) : node + 1;
		if (node->outcome != OUTCOME_FAILED)
			continue;
		errors->why->totals.chains++;
		note_doubts(errors, node, end);
		held_play(&errors->holder, tree, node, errors->next);
	}
	if (errors->why->totals.chains > before)
		errors->model->omitted_calls += tree->omitted;
}

static void leave(struct errors *errors, struct held_tree *tree, const struct event *event)
{
	struct outcome outcome = judge(errors, event);
	struct held *call = held_close(&errors->holder, tree, event);

	if (!call)
		return;
	call->outcome = (uint8_t)outcome.kind;
	call->error = (uint16_t)outcome.error;
	call->retval_missing = outcome.kind == OUTCOME_UNKNOWN && !event->exit_lost;
	if (event->split)
		held_extra(&errors->holder, tree, call)->split = *event->split;
	prune(errors, tree, call);
	if (tree->open.len)
		return;
	play_chains(errors, tree);
	holder_end(&errors->holder, tree);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct errors *errors = (struct errors *)sink;

	if (event->kind == EVENT_LOST || event->task_event) {
		errors->next->event(errors->next, event);
		return;
	}
	struct held_tree *tree = holder_find(&errors->holder, event->task);

	/* A caller that cannot fail is not waited for: a kernel thread's loop may never end. */
	if (!tree && event->kind == EVENT_ENTER &&
	    type_can_fail(result_type(&errors->model->names, event->call->func)))
		tree = holder_begin(&errors->holder, event->task);
	if (tree && (event->kind == EVENT_ENTER || why_is_held(event)))
		held_add(&errors->holder, tree, event);
	else if (tree && event->kind == EVENT_LEAVE)
		leave(errors, tree, event);
}

static void on_settle(struct sink *sink, uint64_t until)
{
	struct sink *next = ((struct errors *)sink)->next;

	next->settle(next, until);
}

static void on_free(struct sink *sink)
{
	struct errors *errors = (struct errors *)sink;

	errors->next->free(errors->next);
	holder_release(&errors->holder);
	free(errors);
}

struct sink *why_errors(struct why *why, struct model *model, struct sink *next)
{
	if (!why->spec.errors)
		return next;
	struct errors *errors = mem_zalloc(sizeof(*errors));

	*errors = (struct errors){.sink = {on_event, on_settle, on_free},
				  .next = next,
				  .why = why,
				  .model = model,
				  .holder = {.limit = why->limit, .tree_limit = why->tree_limit}};
	return &errors->sink;
}
