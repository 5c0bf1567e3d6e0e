#include "aggregate/pairs.h"

#include "event/match.h"
#include "event/sink.h"

/* Starts that wait for an end with their key. Beyond this, all of them count as unpaired. */
#define MAX_WAITING 1000000

struct role {
	bool starts, ends;
	bool nests; /* it is where a function is entered, which may call itself */
};

struct start {
	const struct label *label;
	uint64_t ts;
	int context;
	uint32_t tag;
};

struct keyed_start {
	struct start start;
	size_t len;
	char key[];
};

/* One task's starts that have no end yet, oldest first. */
struct waiting {
	VEC(struct start);
};

static const struct role *role_of(struct pairs *pairs, const struct format *format)
{
	struct role *role = map_get(&pairs->roles, (uintptr_t)format);

	if (!role) {
		role = mem_zalloc(sizeof(*role));
		role->starts = event_matches(pairs->formats, pairs->start, format);
		role->ends = event_matches(pairs->formats, pairs->end, format);
		role->nests = str_ends(pairs->end, RETURN_SUFFIX) && !role->ends;
		if (role->starts)
			pairs->crosses_tasks |= pair_keys_choose(&pairs->keys, format, pairs->end);
		map_put(&pairs->roles, (uintptr_t)format, role);
	}
	return role;
}

static struct waiting *waiting_of(struct pairs *pairs, const struct task *task)
{
	struct waiting *waiting = map_get(&pairs->waiting, (uintptr_t)task);
	bool *is_known = sink_task(pairs->sink, task);

	if (!waiting) {
		waiting = mem_zalloc(sizeof(*waiting));
		map_put(&pairs->waiting, (uintptr_t)task, waiting);
	}
	/* A task that is gone has left these, as exit() does its entry. */
	if (!*is_known)
		waiting->len = 0;
	*is_known = true;
	return waiting;
}

static struct start *newest_in(struct waiting *waiting, int context)
{
	for (size_t i = waiting->len; i--;)
		if (waiting->at[i].context == context)
			return &waiting->at[i];
	return NULL;
}

static void drop(struct waiting *waiting, struct start *start)
{
	memmove(start, start + 1, (size_t)(vec_last(waiting) - start) * sizeof(*start));
	waiting->len--;
}

static void forget_starts(struct pairs *pairs)
{
	map_each(slot, &pairs->waiting)
		vec_free((struct waiting *)slot->value);
	map_release_values(&pairs->waiting);
	map_release_values(&pairs->by_key);
}

/* An interrupt may have pairs of its own within a task's, so the same context goes first. */
static bool end_pair(struct waiting *waiting, const struct start *now, struct pair *pair)
{
	if (!waiting->len)
		return false;
	struct start *start = newest_in(waiting, now->context) ?: vec_last(waiting);

	*pair = (struct pair){start->label, now->label, now->ts - MIN(start->ts, now->ts),
			      start->tag};
	drop(waiting, start);
	return true;
}

static void start_pair(struct waiting *waiting, const struct start *now, bool nests)
{
	struct start *older = nests ? NULL : newest_in(waiting, now->context);

	if (older || waiting->len == MAX_CALL_DEPTH)
		drop(waiting, older ?: waiting->at);
	vec_push(waiting, *now);
}

/* Takes the start that has this key out of those that wait; or NULL. */
static struct keyed_start *take_start(struct pairs *pairs, const struct buf *key)
{
	uint64_t hash = key ? hash_bytes(key->data, key->len) : 0;
	struct keyed_start *start = key ? map_get(&pairs->by_key, hash) : NULL;

	if (!start || start->len != key->len || memcmp(start->key, key->data, key->len) != 0)
		return NULL;
	map_remove(&pairs->by_key, hash);
	return start;
}

static void put_start(struct pairs *pairs, const struct buf *key, const struct start *now)
{
	uint64_t hash = hash_bytes(key->data, key->len);
	struct keyed_start *start = mem_zalloc(sizeof(*start) + key->len);

	if (pairs->by_key.len == MAX_WAITING)
		map_release_values(&pairs->by_key);
	*start = (struct keyed_start){*now, key->len};
	memcpy(start->key, key->data, key->len);
	free(map_get(&pairs->by_key, hash));
	map_put(&pairs->by_key, hash, start);
}

static bool pair_by_key(struct pairs *pairs, const struct role *role, const struct event *event,
			const struct start *now, struct pair *pair)
{
	AUTO(mem)
	struct keyed_start *start = take_start(
		pairs, role->ends ? pair_keys_read(&pairs->keys, event, PAIR_END) : NULL);

	if (start)
		*pair = (struct pair){start->start.label, now->label,
				      now->ts - MIN(start->start.ts, now->ts), start->start.tag};
	free(take_start(pairs, pair_keys_read_cancelled(&pairs->keys, event)));
	const struct buf *key =
		role->starts ? pair_keys_read(&pairs->keys, event, PAIR_START) : NULL;

	if (key)
		put_start(pairs, key, now);
	return start;
}

static bool pair_in_task(struct pairs *pairs, const struct role *role, const struct event *event,
			 const struct start *now, struct pair *pair)
{
	struct waiting *waiting = waiting_of(pairs, event->task);
	bool paired = role->ends && end_pair(waiting, now, pair);

	if (role->starts)
		start_pair(waiting, now, role->nests);
	return paired;
}

static bool can_pair(const struct event *event)
{
	return event->kind == EVENT_PLAIN && event->payload.format && !event->task_event;
}

bool pairs_starts(struct pairs *pairs, const struct event *event)
{
	return can_pair(event) && role_of(pairs, event->payload.format)->starts;
}

bool pairs_take(struct pairs *pairs, struct labeller *labeller, const struct event *event,
		uint32_t tag, struct pair *pair)
{
	/* Any task may have moved to that CPU, and had an end and another start there. */
	if (event->kind == EVENT_LOST)
		forget_starts(pairs);
	if (!can_pair(event))
		return false;
	const struct role *role = role_of(pairs, event->payload.format);

	if (!role->starts && !role->ends)
		return false;
	const struct start now = {label_of_event(labeller, event), event->at.ts,
				  context_level(event->at.flags), tag};
	bool paired =
		(pairs->crosses_tasks ? pair_by_key : pair_in_task)(pairs, role, event, &now, pair);

	pairs->starts += role->starts;
	pairs->ends += role->ends;
	pairs->paired += paired;
	pairs->counts_ticks |= event->at.instance && event->at.instance->counts_ticks;
	return paired;
}

int pairs_set_key(struct pairs *pairs, const char *text, struct error *err)
{
	pairs->crosses_tasks = true;
	return pair_keys_parse(&pairs->keys, text, err);
}

int pairs_check_key(const struct pairs *pairs, struct error *err)
{
	return pair_keys_check(&pairs->keys, err);
}

void pairs_release(struct pairs *pairs)
{
	forget_starts(pairs);
	map_release_values(&pairs->roles);
	pair_keys_release(&pairs->keys);
}
