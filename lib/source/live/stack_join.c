#include "source/live/stack_join.h"

#include "event/syscall.h"

/* How long an exit is remembered, at least. Freeing a large address space takes seconds. */
#define EXIT_MEMORY (30 * NS_PER_S)

struct unwound {
	struct unwound *newer;
	struct unwound *next_in_queue;
	uint64_t key;
	uint64_t ts;
	int cpu;
	uint64_t ip;
	enum user_stack_end end;
	size_t depth;
	uint32_t frames[];
};

struct queue {
	struct unwound *first;
	struct unwound *last;
};

static const struct join_rule *rule_for(const struct join *join, int type, bool by_hit)
{
	vec_each(rule, &join->rules)
		if ((by_hit ? rule->hit_type : rule->event_type) == type)
			return rule;
	return NULL;
}

static uint64_t key_of(int tid, const struct join_rule *rule)
{
	return (uint64_t)(uint32_t)tid << 32 | (uint32_t)rule->event_type;
}

static struct gaps *gaps_of(struct join *join, int cpu)
{
	while (join->cpus.len <= (size_t)cpu)
		vec_push(&join->cpus, (struct gaps){0});
	return &join->cpus.at[cpu];
}

static void gaps_add(struct gaps *gaps, struct gap gap)
{
	if (gaps->len && vec_last(gaps)->until >= gap.from)
		vec_last(gaps)->until = MAX(vec_last(gaps)->until, gap.until);
	else
		vec_push(gaps, gap);
}

static size_t gaps_ended_before(const struct gaps *gaps, uint64_t ts)
{
	size_t count = 0;

	while (count < gaps->len && gaps->at[count].until < ts)
		count++;
	return count;
}

static bool gaps_between(const struct gaps *gaps, uint64_t a, uint64_t b)
{
	size_t next = gaps_ended_before(gaps, MIN(a, b));

	return next < gaps->len && gaps->at[next].from < MAX(a, b);
}

static void gaps_expire(struct gaps *gaps, uint64_t ts)
{
	size_t count = gaps_ended_before(gaps, ts - MIN(ts, JOIN_WINDOW));

	gaps->len -= count;
	if (count)
		memmove(gaps->at, gaps->at + count, gaps->len * sizeof(*gaps->at));
}

void join_add(struct join *join, const struct sample *sample, enum user_stack_end end,
	      const uint32_t *frames, size_t depth)
{
	const struct join_rule *rule = rule_for(join, sample->stack.type, true);

	if (!rule)
		return;
	struct unwound *stack = mem_resize(NULL, 1, sizeof(*stack) + depth * sizeof(*frames));

	*stack = (struct unwound){.key = key_of(sample->global_tid, rule),
				  .ts = sample->ts,
				  .cpu = sample->cpu,
				  .ip = sample->stack.ip,
				  .end = end,
				  .depth = depth};
	memcpy(stack->frames, frames, depth * sizeof(*frames));
	*(join->oldest ? &join->newest->newer : &join->oldest) = stack;
	join->newest = stack;
	struct queue *queue = map_get(&join->queues, stack->key);

	if (!queue)
		map_put(&join->queues, stack->key, queue = mem_zalloc(sizeof(*queue)));
	*(queue->first ? &queue->last->next_in_queue : &queue->first) = stack;
	queue->last = stack;
}

void join_add_loss(struct join *join, int cpu, uint64_t from, uint64_t until)
{
	join->has_overflowed = true;
	gaps_add(gaps_of(join, cpu), (struct gap){from, until});
	gaps_add(&join->anywhere, (struct gap){from, until});
}

void join_add_exit(struct join *join, int tid, uint64_t ts)
{
	if (ts - join->exits_since > EXIT_MEMORY) {
		map_release_values(&join->exits[1]);
		join->exits[1] = join->exits[0];
		join->exits[0] = (struct map){0};
		join->exits_since = ts;
	}
	if (!map_get(&join->exits[0], (uint64_t)tid))
		map_put(&join->exits[0], (uint64_t)tid,
			memcpy(mem_zalloc(sizeof(ts)), &ts, sizeof(ts)));
}

void join_add_task(struct join *join, int tid)
{
	for (size_t i = 0; i < ARRAY_SIZE(join->exits); i++) {
		free(map_get(&join->exits[i], (uint64_t)tid));
		map_remove(&join->exits[i], (uint64_t)tid);
	}
}

/* An interrupt can come between the end of a task's sampling and its exit record. */
static bool is_exiting(const struct join *join, const struct event *event)
{
	uint64_t tid = (uint64_t)event->task->tid;
	const uint64_t *exit = map_get(&join->exits[1], tid) ?: map_get(&join->exits[0], tid);

	return exit && *exit <= event->at.ts + (context_level(event->at.flags) ? JOIN_WINDOW : 0);
}

/* Returns the first stack at or after `ts`. It may belong to a later event. */
static struct unwound *first_after(struct queue *queue, uint64_t ts)
{
	while (queue->first && queue->first->ts < ts)
		queue->first = queue->first->next_in_queue;
	return queue->first && queue->first->ts - ts <= JOIN_WINDOW ? queue->first : NULL;
}

/* Returns the last stack at or before `ts`. It may belong to an earlier event. */
static struct unwound *last_before(struct queue *queue, uint64_t ts)
{
	while (queue->first && queue->first->next_in_queue && queue->first->next_in_queue->ts <= ts)
		queue->first = queue->first->next_in_queue;
	return queue->first && ts - queue->first->ts <= JOIN_WINDOW ? queue->first : NULL;
}

/* False for a call of a program's function, which comes from a probe. */
static bool is_from_function_tracer(const struct event *event)
{
	return event->kind == EVENT_FUNCTION && !event->call->origin;
}

/* True if the record is another hit of the same event or function by the same task. */
static bool is_same_event(const void *context, const struct record *record)
{
	const struct event *event = context;
	const struct payload *own = &event->payload;
	const struct payload other = {own->format, record->data, record->size};

	if (memcmp(own->data + COMMON_TYPE, other.data + COMMON_TYPE, 2) != 0 ||
	    memcmp(own->data + COMMON_PID, other.data + COMMON_PID, 4) != 0)
		return false;
	return !is_from_function_tracer(event) ||
	       payload_number(&other, format_field(own->format, "ip")) == event->call->func;
}

/*
 * perf silently drops a hit that occurs while it takes a sample, such as the page fault that ends
 * its stack copy. So a sample is also rejected if it could belong to a later event.
 */
static bool is_ambiguous(struct join *join, const struct join_rule *rule, const struct event *event,
			 const struct unwound *stack)
{
	if (!rule->can_move && stack->cpu != event->at.cpu)
		return true;
	return gaps_between(rule->can_move ? &join->anywhere : gaps_of(join, stack->cpu), stack->ts,
			    event->at.ts) ||
	       (rule->comes_after &&
		merge_cpu_buffer_has(join->merge, stack->ts, is_same_event, event));
}

/* All system call entries share one join rule. */
static int type_of(const struct payload *payload)
{
	if (!is_syscall_record(payload->format))
		return payload->format->id;
	return is_timely_entry(payload) ? SYSCALL_TYPE_ENTRY : SYSCALL_TYPE_EXIT;
}

enum user_stack_end join_find(struct join *join, struct names *names, const struct event *event,
			      const uint32_t **frames, size_t *depth)
{
	bool is_function = is_from_function_tracer(event);
	const struct format *format = event->payload.format;
	const struct join_rule *rule =
		format ? rule_for(join, is_function ? 0 : type_of(&event->payload), false) : NULL;

	if (!rule)
		return USER_STACK_NONE;
	struct queue *queue = map_get(&join->queues, key_of(event->task->tid, rule));
	struct unwound *stack = !queue		    ? NULL
				: rule->comes_after ? first_after(queue, event->at.ts)
						    : last_before(queue, event->at.ts);

	if (!stack || is_ambiguous(join, rule, event, stack) ||
	    (is_function &&
	     names_start_of(names, stack->ip) != names_start_of(names, event->call->func)))
		return is_exiting(join, event) ? USER_STACK_NONE : USER_STACK_LOST;
	queue->first = stack->next_in_queue;
	*frames = stack->frames;
	*depth = stack->depth;
	return stack->end;
}

void join_expire(struct join *join, uint64_t ts)
{
	for (struct unwound *stack; (stack = join->oldest) && stack->ts + JOIN_WINDOW < ts;) {
		struct queue *queue = map_get(&join->queues, stack->key);

		if (queue && queue->first == stack)
			queue->first = stack->next_in_queue;
		if (queue && !queue->first) {
			map_remove(&join->queues, stack->key);
			free(queue);
		}
		join->oldest = stack->newer;
		free(stack);
	}
	vec_each(gaps, &join->cpus)
		gaps_expire(gaps, ts);
	gaps_expire(&join->anywhere, ts);
}

void join_release(struct join *join)
{
	join_expire(join, UINT64_MAX);
	map_release(&join->queues);
	map_release_values(&join->exits[0]);
	map_release_values(&join->exits[1]);
	vec_each(gaps, &join->cpus)
		vec_free(gaps);
	vec_free(&join->cpus);
	vec_free(&join->anywhere);
	vec_free(&join->rules);
}
