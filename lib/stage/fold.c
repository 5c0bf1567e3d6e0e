#include "stage/fold.h"

#include "base/dict.h"
#include "event/call_values.h"

/* A long tree keeps at most this many calls, each with this share of the root's time or more. */
#define KEPT_CALLS 16
#define KEPT_SHARE 100

/* A call, as one of its caller's. */
struct sibling {
	size_t at;
	size_t size;	   /* with all that it called */
	const void *shape; /* equal pointers stand for equal subtrees */
	uint16_t level;
};

struct siblings {
	VEC(struct sibling);
};

/* The graph tracer records whole registers, of which only what the prototype covers counts. */
static void describe_values(struct buf *key, const struct stage *stage, const struct held *node)
{
	const struct display_options *display = &stage->pipeline->display;
	size_t args = display->show_args && node->extra ? node->extra->args.count : 0;
	bool has_result = display->show_retval && node->has_retval;

	if (!args && !has_result)
		return;
	struct names *names = stage_names(stage);
	const struct prototype *prototype = names_prototype(names, names_get(names, node->func));
	struct value_type type =
		prototype ? prototype->result : (struct value_type){VALUE_POINTER, 0};
	uint64_t values[MAX_ARGS + 1] = {0};

	if (has_result && type.kind != VALUE_VOID)
		values[0] = typed_datum(node->retval, type).number;
	for (size_t i = 0; prototype && i < MIN(args, prototype->count); i++)
		values[1 + i] =
			typed_datum(node->extra->args.values[i], prototype->parameters[i].type)
				.number;
	buf_add(key, values, sizeof(values));
}

/* Starts the key of a call's shape. A node that has more to tell than its name is like no other. */
static void describe(struct buf *key, const struct held_tree *tree, size_t at,
		     const struct stage *stage)
{
	const struct held *node = &tree->at[at];
	const struct held_extra *extra = node->extra;
	bool is_unique = node->is_event || node->entry_lost || node->exit_lost ||
			 (extra && (extra->event.stack || extra->waits.len)) ||
			 node->duration > tree->at[0].duration / FOLD_SHARE;
	const uint64_t parts[] = {is_unique ? at + 1 : 0, node->func,
				  node->has_retval && stage->pipeline->display.show_retval,
				  extra ? extra->caller : 0, extra ? extra->args.count : 0};

	key->len = 0;
	buf_add(key, parts, sizeof(parts));
	if (!node->is_event)
		describe_values(key, stage, node);
}

/* The list is in reverse, so `first` is its last. Returns how many calls repeat an earlier one. */
static size_t count_repeated(const struct sibling *first, size_t count, size_t period)
{
	size_t at = period;

	while (at < count && (first - at)->shape == (first - at + period)->shape)
		at++;
	return (at - period) / period * period;
}

/* Folds any repeats of the calls from `first` on. Returns how many calls it has handled. */
static size_t fold_from(struct holder *holder, struct held_tree *tree, const struct sibling *first,
			size_t count)
{
	size_t period = 0, repeated = 0;

	for (size_t length = 1; length <= MIN(count / 2, FOLD_PERIOD); length++) {
		size_t found = count_repeated(first, count, length);

		if (found > repeated) {
			period = length;
			repeated = found;
		}
	}
	/* The count takes a line too. */
	if (!repeated || (repeated == 1 && first->size == 1))
		return 1;
	struct repeat *repeat =
		&held_extra(holder, tree, &tree->at[(first - period + 1)->at])->repeat;

	*repeat = (struct repeat){(uint32_t)period, (uint32_t)(repeated / period), 0};
	for (size_t i = period; i < period + repeated; i++) {
		tree->at[(first - i)->at].is_dropped = true;
		repeat->duration += tree->at[(first - i)->at].duration;
	}
	return period + repeated;
}

/* From the end backwards, a call's children are the last of those that have no caller yet. */
void fold_repeats(struct holder *holder, struct held_tree *tree, const struct stage *stage)
{
	struct siblings orphans = {0};
	AUTO(dict) struct dict shapes = {0};
	AUTO(buf) struct buf key = {0};

	for (size_t at = tree->len; at--;) {
		struct sibling call = {at, 1, NULL, tree->at[at].level};
		size_t children = 0;

		describe(&key, tree, at, stage);
		for (; children < orphans.len; children++) {
			const struct sibling *child = vec_last(&orphans) - children;

			if (child->level <= call.level)
				break;
			buf_add(&key, &child->shape, sizeof(child->shape));
			call.size += child->size;
		}
		call.shape = dict_add(&shapes, key.data, key.len);
		for (size_t done = 0; done < children;)
			done += fold_from(holder, tree, vec_last(&orphans) - done, children - done);
		orphans.len -= children;
		vec_push(&orphans, call);
	}
	vec_free(&orphans);
	held_sweep(holder, tree, tree->at);
}

static int longest_first(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a < b) - (a > b);
}

/* With nosleep-time a duration lacks the sleeps, and a call that hangs has none. */
static uint64_t weight_of(const struct held *node)
{
	if (node->is_event)
		return 0;
	return node->exit_lost ? UINT64_MAX : node->end - MIN(node->start, node->end);
}

void fold_quick_calls(struct holder *holder, struct held_tree *tree)
{
	struct {
		VEC(uint64_t);
	} weights = {0};
	uint64_t least = tree->at->duration / KEPT_SHARE;

	if (tree->len <= KEPT_CALLS * 2)
		return;
	vec_each(node, tree)
		if (weight_of(node) > least)
			vec_push(&weights, weight_of(node));
	vec_sort(&weights, longest_first);
	if (weights.len > KEPT_CALLS)
		least = MIN(weights.at[KEPT_CALLS], UINT64_MAX - 1);
	vec_free(&weights);
	vec_each(node, tree)
		node->is_dropped = node != tree->at && weight_of(node) <= least;
	size_t folded = held_sweep(holder, tree, tree->at);

	held_extra(holder, tree, tree->at)->folded = folded;
}
