#include "aggregate/pairs.h"

#include "event/match.h"
#include "event/sink.h"

struct role {
	bool starts, ends;
	bool nests; /* it is where a function is entered, which may call itself */
};

struct start {
	const struct label *label;
	uint64_t ts;
	int context;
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
}

/* An interrupt may have pairs of its own within a task's, so the same context goes first. */
static bool end_pair(struct waiting *waiting, const struct start *now, struct pair *pair)
{
	if (!waiting->len)
		return false;
	struct start *start = newest_in(waiting, now->context) ?: vec_last(waiting);

	*pair = (struct pair){start->label, now->label, now->ts - MIN(start->ts, now->ts)};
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

bool pairs_take(struct pairs *pairs, struct labeller *labeller, const struct event *event,
		struct pair *pair)
{
	/* Any task may have moved to that CPU, and had an end and another start there. */
	if (event->kind == EVENT_LOST)
		forget_starts(pairs);
	if (event->kind != EVENT_PLAIN || !event->payload.format || event->task_event)
		return false;
	const struct role *role = role_of(pairs, event->payload.format);

	if (!role->starts && !role->ends)
		return false;
	struct waiting *waiting = waiting_of(pairs, event->task);
	const struct start now = {label_of_event(labeller, event), event->at.ts,
				  context_level(event->at.flags)};
	bool paired = role->ends && end_pair(waiting, &now, pair);

	if (role->starts)
		start_pair(waiting, &now, role->nests);
	pairs->starts += role->starts;
	pairs->ends += role->ends;
	pairs->paired += paired;
	pairs->counts_ticks |= event->at.instance && event->at.instance->counts_ticks;
	return paired;
}

void pairs_release(struct pairs *pairs)
{
	forget_starts(pairs);
	map_release_values(&pairs->roles);
}
