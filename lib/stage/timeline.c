#include "stage/timeline.h"

#include "event/frames.h"

/* A task keeps at least this many spans, and the timeline this many gaps. */
#define KEPT_SPANS 4
#define MAX_GAPS 1024
#define MAX_SHARED_DEPTH 128

struct life *timeline_life(struct timeline *timeline, int tid)
{
	struct life *life = map_get(&timeline->lives, (uint32_t)tid);

	if (life)
		return life;
	life = mem_zalloc(sizeof(*life));
	life->tid = tid;
	map_put(&timeline->lives, (uint32_t)tid, life);
	timeline->bytes += sizeof(*life);
	return life;
}

void timeline_drop_stack(struct timeline *timeline, struct shared_stack *shared)
{
	if (!shared || --shared->users)
		return;
	map_remove(&timeline->stacks, shared->hash);
	timeline->bytes -= sizeof(*shared) + stack_size(shared->stack);
	free(shared->stack);
	free(shared);
}

struct shared_stack *timeline_share_stack(struct timeline *timeline, const struct event *event)
{
	union {
		struct stack stack;
		uint64_t room[sizeof(struct stack) / 8 + MAX_SHARED_DEPTH + MAX_USER_DEPTH];
	} own;
	struct stack *stack = &own.stack;
	const struct stack *whole = event->stack;
	bool in_interrupt = context_level(event->at.flags);

	if (!whole)
		return NULL;
	memset(stack, 0, sizeof(*stack));
	for (size_t i = tracer_frames(timeline->names, event);
	     i < whole->depth && stack->depth < MAX_SHARED_DEPTH; i++) {
		if (!is_return_hook(timeline->names, whole->frames[i]))
			stack->frames[stack->depth++] = whole->frames[i];
		if (in_interrupt && is_interrupt_entry(timeline->names, whole->frames[i]))
			break;
	}
	if (!in_interrupt) {
		stack->user_end = whole->user_end;
		stack->user_depth = whole->user_depth;
		memcpy(stack->frames + stack->depth, whole->frames + whole->depth,
		       stack->user_depth * sizeof(*stack->frames));
	}
	uint64_t hash = hash_bytes(stack, stack_size(stack));
	struct shared_stack *shared;

	/* A different stack with the same hash takes the next key. */
	while ((shared = map_get(&timeline->stacks, hash)) &&
	       (stack_size(shared->stack) != stack_size(stack) ||
		memcmp(shared->stack, stack, stack_size(stack)) != 0))
		hash++;
	if (!shared) {
		shared = mem_zalloc(sizeof(*shared));
		*shared = (struct shared_stack){hash, 0, stack_copy(stack)};
		map_put(&timeline->stacks, hash, shared);
		timeline->bytes += sizeof(*shared) + stack_size(stack);
	}
	shared->users++;
	return shared;
}

static void forget_spans(struct timeline *timeline, struct life *life, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		timeline_drop_stack(timeline, life->at[i].stack);
		timeline_drop_stack(timeline, life->at[i].waker_stack);
	}
	life->len -= count;
	memmove(life->at, life->at + count, life->len * sizeof(*life->at));
	life->at = mem_resize(life->at, life->cap = life->len + 1, sizeof(*life->at));
	timeline->bytes -= count * sizeof(*life->at);
}

static void free_life(struct timeline *timeline, struct life *life)
{
	forget_spans(timeline, life, life->len);
	timeline_drop_stack(timeline, life->left_at);
	timeline->bytes -= sizeof(*life);
	free(life->at);
	free(life);
}

static void forget_life(struct timeline *timeline, int tid)
{
	struct life *life = map_get(&timeline->lives, (uint32_t)tid);

	map_remove(&timeline->lives, (uint32_t)tid);
	if (life)
		free_life(timeline, life);
}

struct life *timeline_birth(struct timeline *timeline, int tid, uint64_t ts)
{
	forget_life(timeline, tid);
	struct life *life = timeline_life(timeline, tid);

	life->born = ts;
	return life;
}

void life_note_name(struct life *life, const char *comm, uint64_t ts)
{
	if (memcmp(life->names->comm, comm, COMM_SIZE) == 0)
		return;
	memmove(life->names + 1, life->names, (KEPT_NAMES - 1) * sizeof(*life->names));
	life->names->since = ts;
	memcpy(life->names->comm, comm, COMM_SIZE);
}

const char *timeline_name_at(const struct timeline *timeline, int tid, uint64_t ts)
{
	const struct life *life = map_get(&timeline->lives, (uint32_t)tid);

	if (!life || life->born > ts)
		return NULL;
	for (const struct past_name *name = life->names; name < life->names + KEPT_NAMES; name++) {
		bool is_first = name + 1 < life->names + KEPT_NAMES && !name[1].since;

		if (name->since && (name->since <= ts || is_first))
			return name->comm;
	}
	return life->names->since ? NULL : tasks_get(timeline->tasks, tid, 0)->comm;
}

void timeline_add_span(struct timeline *timeline, struct life *life, struct span span)
{
	if (life->len)
		span.start = MAX(span.start, vec_last(life)->start);
	vec_push(life, span);
	timeline->bytes += sizeof(span);
}

void timeline_add_turn(struct timeline *timeline, int cpu, uint64_t start, int from, int to)
{
	while (timeline->cpus.len <= (size_t)cpu)
		vec_push(&timeline->cpus, (struct turns){0});
	struct turns *turns = &timeline->cpus.at[cpu];

	if (!turns->len) {
		vec_push(turns, (struct turn){timeline->began, from});
		timeline->bytes += sizeof(struct turn);
	}
	/* A switch is missing. */
	if (vec_last(turns)->tid != from)
		vec_last(turns)->tid = -1;
	vec_push(turns, (struct turn){start, to});
	timeline->bytes += sizeof(struct turn);
}

void timeline_add_gap(struct timeline *timeline, struct period gap)
{
	struct periods *gaps = &timeline->gaps;

	for (; gaps->len && (vec_last(gaps)->to >= gap.from || gaps->len == MAX_GAPS); gaps->len--)
		gap = (struct period){MIN(gap.from, vec_last(gaps)->from),
				      MAX(gap.to, vec_last(gaps)->to)};
	vec_push(gaps, gap);
}

uint64_t timeline_first_gap(const struct timeline *timeline, struct period period)
{
	uint64_t first = period.to;

	for (size_t i = timeline->gaps.len; i-- && timeline->gaps.at[i].to >= period.from;)
		first = MIN(first, MAX(timeline->gaps.at[i].from, period.from));
	return first;
}

void timeline_trim(struct timeline *timeline)
{
	AUTO(ints) struct ints gone = {0};

	if (timeline->bytes < timeline->limit)
		return;
	map_each(slot, &timeline->lives) {
		struct life *life = slot->value;

		if (!tasks_find(timeline->tasks, life->tid))
			vec_push(&gone, life->tid);
		else if (life->len > KEPT_SPANS)
			forget_spans(timeline, life, MIN(life->len / 2, life->len - KEPT_SPANS));
	}
	vec_each(tid, &gone)
		forget_life(timeline, *tid);
	vec_each(turns, &timeline->cpus) {
		size_t count = turns->len / 2;

		turns->len -= count;
		if (count)
			memmove(turns->at, turns->at + count, turns->len * sizeof(*turns->at));
		timeline->bytes -= count * sizeof(*turns->at);
	}
	/* Very many tasks can fill it with their last few spans alone. */
	timeline->limit = MAX(timeline->limit, timeline->bytes + timeline->bytes / 4);
}

void timeline_release(struct timeline *timeline)
{
	map_each(slot, &timeline->lives)
		free_life(timeline, slot->value);
	map_release(&timeline->lives);
	map_release(&timeline->stacks);
	vec_each(turns, &timeline->cpus)
		vec_free(turns);
	vec_free(&timeline->cpus);
	vec_free(&timeline->gaps);
}
