#include "stage/fold.h"

/* A call, as one of its caller's. */
struct sibling {
	size_t at;
	size_t size;	/* with all that it called */
	uint64_t shape; /* a hash of the same */
	uint16_t level;
};

struct siblings {
	VEC(struct sibling);
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = hash * UINT64_C(0x9e3779b97f4a7c15) + value;
	hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return hash ^ hash >> 32;
}

/* What has more to tell than its name is like nothing else. */
static uint64_t own_shape(const struct held_tree *tree, size_t at, bool by_value)
{
	const struct held *node = &tree->at[at];
	const struct held_extra *extra = node->extra;
	uint64_t shape = mix(1, node->func);

	if (node->is_event || node->entry_lost || node->exit_lost ||
	    (extra && extra->event.stack) || node->duration > tree->at[0].duration / FOLD_SHARE)
		return mix(2, at);
	if (extra)
		shape = mix(mix(shape, extra->caller),
			    hash_bytes(extra->args.values, extra->args.count * sizeof(uint64_t)));
	return by_value && node->has_retval ? mix(shape, node->retval) : shape;
}

/* The list is in reverse, so `first` is its last. Returns how many calls repeat an earlier one. */
static size_t count_repeated(const struct sibling *first, size_t count, size_t period)
{
	size_t at = period;

	while (at < count && (first - at)->shape == (first - at + period)->shape)
		at++;
	return (at - period) / period * period;
}

/* Folds what repeats the calls from `first` on, if anything does. Returns how many it has dealt
 * with. */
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
void fold_repeats(struct holder *holder, struct held_tree *tree, bool by_value)
{
	struct siblings orphans = {0};

	for (size_t at = tree->len; at--;) {
		struct sibling call = {at, 1, own_shape(tree, at, by_value), tree->at[at].level};
		size_t children = 0;

		for (; children < orphans.len; children++) {
			const struct sibling *child = vec_last(&orphans) - children;

			if (child->level <= call.level)
				break;
			call.shape = mix(call.shape, child->shape);
			call.size += child->size;
		}
		for (size_t done = 0; done < children;)
			done += fold_from(holder, tree, vec_last(&orphans) - done, children - done);
		orphans.len -= children;
		vec_push(&orphans, call);
	}
	vec_free(&orphans);
	held_sweep(holder, tree, tree->at);
}
