/* Splits a period of a task's time into parts, and follows each sleep to its waker. */
#include "base/dict.h"
#include "event/frames.h"
#include "stage/timeline.h"

/* The causes of a part are given if it has at least this share of the call: 1 in 100. */
#define LEAST_SHARE 100
#define MAX_CAUSES 8
/* Samples count as one place if this many of their innermost functions are the same. */
#define HOT_DEPTH 3

/* Stretches of a task's time that have the same state and the same cause. */
struct group {
	struct span like;
	uint64_t duration;
	uint64_t woken; /* when the last of them ended */
	uint32_t count;
	struct periods periods;
};

struct groups {
	VEC(struct group *);
	struct names *names;
	struct dict by_stacks, by_functions;
	struct dict running, interrupted; /* of parts: the places where samples fell */
};

struct explainer {
	const struct timeline *timeline;
	struct parts *parts;
	uint64_t least;
};

static void explain_task(const struct explainer *explainer, int tid, const struct periods *periods,
			 uint32_t level);

/* A number that is the same for frames of one function with the same inlined calls. */
static uint64_t function_of(struct names *names, const struct stack *stack, size_t i)
{
	if (i < stack->depth)
		return names_start_of(names, stack->frames[i]);
	const struct user_frame *frame =
		names->source.user_frame(names->source.symbols.context, (uint32_t)stack->frames[i]);

	if (!frame)
		return 0;
	uint64_t function = frame->func ? frame->addr - frame->offset : frame->addr;

	for (size_t call = 0; call < frame->inlined_count; call++) {
		const char *name = frame->inlined[call].func;

		function = function * 31 + hash_bytes(name, strlen(name));
	}
	return function;
}

static void add_functions(struct buf *key, struct names *names, const struct shared_stack *shared)
{
	for (size_t i = 0; shared && i < shared->stack->depth + shared->stack->user_depth; i++)
		buf_add(key, &(uint64_t){function_of(names, shared->stack, i)}, sizeof(uint64_t));
	buf_add(key, &(uint64_t){UINT64_MAX}, sizeof(uint64_t));
}

/* Stacks count as the same if their functions are, wherever in them the calls were made. */
static struct group *group_of(struct groups *groups, struct span like)
{
	const uint64_t words[] = {(uintptr_t)like.stack,
				  (uintptr_t)like.waker_stack,
				  like.kind,
				  like.cpu,
				  like.has_waker,
				  like.context,
				  (uint32_t)like.waker};
	struct dict_entry *exact = dict_add(&groups->by_stacks, words, sizeof(words));
	AUTO(buf) struct buf key = {0};

	if (exact->value)
		return exact->value;
	buf_add(&key, words + 2, sizeof(words) - 2 * sizeof(*words));
	add_functions(&key, groups->names, like.stack);
	add_functions(&key, groups->names, like.waker_stack);
	struct dict_entry *alike = dict_add(&groups->by_functions, key.data, key.len);

	if (!alike->value) {
		vec_push(groups, alike->value = mem_zalloc(sizeof(struct group)));
		(*vec_last(groups))->like = like;
	}
	return exact->value = alike->value;
}

/* `like.start` is when the state ended, which may be after the period. */
static void add_stretch(struct groups *groups, struct span like, struct period period)
{
	if (period.from >= period.to)
		return;
	if (like.kind != PART_ASLEEP && like.kind != PART_UNBORN)
		like = (struct span){.kind = like.kind,
				     .cpu = like.kind == PART_RUNNABLE ? like.cpu : 0};
	struct group *group = group_of(groups, like);

	group->duration += period.to - period.from;
	group->woken = like.start;
	if (group->periods.len && vec_last(&group->periods)->to == period.from) {
		vec_last(&group->periods)->to = period.to;
		return;
	}
	group->count++;
	vec_push(&group->periods, period);
}

/* The innermost frames of the kernel, less its plumbing; or those of the program. */
static struct stack *place_of(struct names *names, const struct stack *stack)
{
	struct stack *top = stack_copy(stack);

	top->depth = 0;
	for (size_t i = 0; i < stack->depth && top->depth < HOT_DEPTH; i++)
		if (!i || !is_plumbing(names, stack->frames[i]))
			top->frames[top->depth++] = stack->frames[i];
	top->user_depth = stack->depth ? 0 : MIN(stack->user_depth, HOT_DEPTH);
	top->user_end = top->user_depth ? USER_STACK_CUT : USER_STACK_NONE;
	return top;
}

static void add_sample(struct groups *groups, const struct shared_stack *at)
{
	static const struct stack in_program = {0};
	const struct stack *stack = at ? at->stack : &in_program;
	struct stack *top = place_of(groups->names, stack);
	uint64_t functions[HOT_DEPTH] = {0};
	struct dict *places = &groups->running;

	/* The timeline cannot tell, since every sample is taken in the timer's own interrupt. */
	for (size_t i = 0; i < stack->depth; i++)
		if (is_interrupt_entry(groups->names, stack->frames[i]))
			places = &groups->interrupted;
	for (size_t i = 0; i < top->depth + top->user_depth; i++)
		functions[i] = function_of(groups->names, top, i);
	struct dict_entry *entry = dict_add(places, functions, sizeof(functions));
	struct part *place = entry->value = entry->value ?: mem_zalloc(sizeof(*place));

	free(place->stack);
	*place = (struct part){.kind = PART_HOT, .count = place->count + 1, .stack = top};
}

/* Takes over the places. */
static struct parts list_places(struct dict *places)
{
	struct parts list = {0};

	vec_each(entry, places)
		vec_push(&list, *(struct part *)(*entry)->value);
	dict_release_values(places);
	return list;
}

/* The index of the first of `len` items, each of `size` bytes and led by a time, after `ts`. */
static size_t first_after(const void *items, size_t len, size_t size, uint64_t ts)
{
	size_t low = 0;

	while (low < len) {
		size_t middle = low + (len - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= ts)
			low = middle + 1;
		else
			len = middle;
	}
	return low;
}

/* From a loss until the next event that tells of the task, anything may have happened. */
static void add_span(const struct timeline *timeline, struct groups *groups, struct span span,
		     uint64_t end, struct period period)
{
	uint64_t gap = timeline_first_gap(timeline, (struct period){span.start, end});

	if (gap < end)
		span = (struct span){span.start, span.stack, .kind = span.kind, .cpu = span.cpu};
	struct period known = {MAX(span.start, period.from), MIN(gap, period.to)};

	span.start = end;
	add_stretch(groups, span, known);
	add_stretch(groups, (struct span){.kind = PART_UNKNOWN},
		    (struct period){MAX(gap, period.from), MIN(end, period.to)});
}

static void gather(const struct timeline *timeline, const struct life *life, struct period period,
		   struct groups *groups)
{
	size_t next = first_after(life->at, life->len, sizeof(*life->at), period.from);

	if (!next)
		add_stretch(groups, (struct span){.kind = PART_UNKNOWN},
			    (struct period){period.from, MIN(life->at->start, period.to)});
	for (size_t i = next - (next > 0); i < life->len && life->at[i].start < period.to; i++) {
		const struct span *span = &life->at[i];

		add_span(timeline, groups, *span, i + 1 < life->len ? span[1].start : period.to,
			 period);
		if (span->is_sample && span->start >= period.from)
			add_sample(groups, span->stack);
	}
}

static int heavier_first(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	if (a->duration != b->duration)
		return a->duration < b->duration ? 1 : -1;
	return (a->count < b->count) - (a->count > b->count) ?: a->tid - b->tid;
}

/* Takes over the parts. */
static void add_causes(const struct explainer *explainer, struct parts *causes, uint32_t level)
{
	vec_sort(causes, heavier_first);
	for (size_t i = 0; i < MIN(causes->len, MAX_CAUSES); i++) {
		causes->at[i].level = level;
		vec_push(explainer->parts, causes->at[i]);
		causes->at[i].stack = NULL;
	}
	parts_release(causes);
}

static struct part part_of_task(enum part_kind kind, int tid, const char *comm)
{
	struct part part = {.kind = kind, .tid = tid, .comm = "<...>"};

	if (comm)
		memcpy(part.comm, comm, sizeof(part.comm));
	return part;
}

static void add_turn(const struct timeline *timeline, struct parts *behind, int tid,
		     struct period turn)
{
	if (tid < 0 || tasks_get(timeline->tasks, tid, 0)->role & ROLE_KFT)
		return;
	size_t at = 0;

	while (at < behind->len && behind->at[at].tid != tid)
		at++;
	if (at == behind->len)
		vec_push(behind, part_of_task(PART_BEHIND, tid,
					      tid ? timeline_name_at(timeline, tid, turn.to)
						  : tasks_get(timeline->tasks, 0, 0)->comm));
	behind->at[at].duration += turn.to - turn.from;
	behind->at[at].count++;
}

static void explain_runnable(const struct explainer *explainer, const struct group *group,
			     uint32_t level)
{
	const struct timeline *timeline = explainer->timeline;
	struct parts behind = {0};

	if (!timeline->is_whole || group->like.cpu >= timeline->cpus.len)
		return;
	const struct turns *turns = &timeline->cpus.at[group->like.cpu];

	vec_each(period, &group->periods) {
		size_t i = first_after(turns->at, turns->len, sizeof(*turns->at), period->from);

		for (i -= i > 0; i < turns->len && turns->at[i].start < period->to; i++) {
			uint64_t end = i + 1 < turns->len ? turns->at[i + 1].start : period->to;

			add_turn(timeline, &behind, turns->at[i].tid,
				 (struct period){MAX(turns->at[i].start, period->from),
						 MIN(end, period->to)});
		}
	}
	add_causes(explainer, &behind, level);
}

static void explain_waker(const struct explainer *explainer, const struct group *group,
			  uint32_t level)
{
	const struct span *sleep = &group->like;
	/* Without a name, the task is forgotten or its id is another's by now. */
	const char *comm =
		sleep->waker ? timeline_name_at(explainer->timeline, sleep->waker, group->woken)
			     : NULL;
	struct part waker = part_of_task(PART_WAKER, sleep->waker, comm);

	waker.level = level;
	waker.context = sleep->context;
	waker.count = group->count;
	waker.duration = group->duration;
	waker.stack = sleep->waker_stack ? stack_copy(sleep->waker_stack->stack) : NULL;
	vec_push(explainer->parts, waker);
	if (comm && explainer->timeline->is_whole && group->duration >= explainer->least &&
	    level < 2 * MAX_WAKER_DEPTH)
		explain_task(explainer, sleep->waker, &group->periods, level + 1);
}

static int longer_first(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->duration != b->duration)
		return a->duration < b->duration ? 1 : -1;
	return a->periods.at->from < b->periods.at->from ? -1 : 1;
}

static void explain_task(const struct explainer *explainer, int tid, const struct periods *periods,
			 uint32_t level)
{
	const struct timeline *timeline = explainer->timeline;
	const struct life *life = map_get(&timeline->lives, (uint32_t)tid);
	struct groups groups = {.names = timeline->names};

	vec_each(period, periods) {
		if (life && life->len)
			gather(timeline, life, *period, &groups);
		else
			add_span(timeline, &groups,
				 (struct span){period->from,
					       .kind = level ? PART_UNKNOWN : PART_RUNNING},
				 period->to, *period);
	}
	struct parts running = list_places(&groups.running);
	struct parts interrupted = list_places(&groups.interrupted);

	vec_sort(&groups, longer_first);
	vec_each(each, &groups) {
		struct group *group = *each;
		const struct span *like = &group->like;

		vec_push(explainer->parts,
			 (struct part){like->kind, level, group->count, like->cpu,
				       .duration = group->duration,
				       .stack = like->stack ? stack_copy(like->stack->stack)
							    : NULL});
		if (like->has_waker)
			explain_waker(explainer, group, level + 1);
		else if (like->kind == PART_RUNNABLE)
			explain_runnable(explainer, group, level + 1);
		else if (like->kind == PART_RUNNING)
			add_causes(explainer, &running, level + 1);
		else if (like->kind == PART_INTERRUPT)
			add_causes(explainer, &interrupted, level + 1);
		vec_free(&group->periods);
	}
	dict_release(&groups.by_stacks);
	dict_release_values(&groups.by_functions);
	parts_release(&running);
	parts_release(&interrupted);
	vec_free(&groups);
}

void timeline_explain(const struct timeline *timeline, int tid, const struct periods *periods,
		      struct parts *parts)
{
	uint64_t total = 0;

	vec_each(period, periods)
		total += period->to - period->from;
	explain_task(&(struct explainer){timeline, parts, total / LEAST_SHARE}, tid, periods, 0);
}
