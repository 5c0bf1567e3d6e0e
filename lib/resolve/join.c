#include "resolve/join.h"

struct unwound {
	struct unwound *newer;
	struct unwound *next_in_queue;
	uint64_t key;
	uint64_t ts;
	int cpu;
	uint64_t ip;
	uint64_t loss_before; /* the time of the last on its CPU */
	bool loss_follows;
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

static struct join_cpu *cpu_of(struct join *join, int cpu)
{
	while (join->cpus.len <= (size_t)cpu)
		vec_push(&join->cpus, (struct join_cpu){0});
	return &join->cpus.at[cpu];
}

void join_add(struct join *join, const struct sample *sample, enum user_stack_end end,
	      const uint32_t *frames, size_t depth)
{
	const struct join_rule *rule = rule_for(join, sample->stack.type, true);
	struct join_cpu *cpu = cpu_of(join, sample->cpu);

	if (!rule)
		return;
	struct unwound *stack = mem_resize(NULL, 1, sizeof(*stack) + depth * sizeof(*frames));

	*stack = (struct unwound){.key = key_of(sample->global_tid, rule),
				  .ts = sample->ts,
				  .cpu = sample->cpu,
				  .ip = sample->stack.ip,
				  .loss_before = cpu->lost_at,
				  .end = end,
				  .depth = depth};
	memcpy(stack->frames, frames, depth * sizeof(*frames));
	cpu->last = stack;
	*(join->oldest ? &join->newest->newer : &join->oldest) = stack;
	join->newest = stack;
	struct queue *queue = map_get(&join->queues, stack->key);

	if (!queue)
		map_put(&join->queues, stack->key, queue = mem_zalloc(sizeof(*queue)));
	*(queue->first ? &queue->last->next_in_queue : &queue->first) = stack;
	queue->last = stack;
}

void join_add_loss(struct join *join, int cpu, uint64_t ts)
{
	struct join_cpu *state = cpu_of(join, cpu);

	state->lost_at = ts;
	if (state->last)
		state->last->loss_follows = true;
}

/* The first one at or after the event. If the event's own was lost, this is a later event's. */
static struct unwound *take_after(struct queue *queue, const struct event *event)
{
	while (queue->first && queue->first->ts < event->at.ts)
		queue->first = queue->first->next_in_queue;
	struct unwound *stack = queue->first;

	return stack && stack->ts - event->at.ts <= JOIN_WINDOW && stack->loss_before < event->at.ts
		       ? stack
		       : NULL;
}

/* The last one up to the event. If the event's own was lost, this is an earlier event's. */
static struct unwound *take_before(struct queue *queue, const struct event *event)
{
	while (queue->first && queue->first->next_in_queue &&
	       queue->first->next_in_queue->ts <= event->at.ts)
		queue->first = queue->first->next_in_queue;
	struct unwound *stack = queue->first;

	return stack && stack->ts <= event->at.ts && event->at.ts - stack->ts <= JOIN_WINDOW &&
			       !stack->loss_follows
		       ? stack
		       : NULL;
}

enum user_stack_end join_find(struct join *join, struct names *names, const struct event *event,
			      const uint32_t **frames, size_t *depth)
{
	bool is_function = event->kind == EVENT_FUNCTION;
	const struct format *format = event->payload.format;
	const struct join_rule *rule =
		format ? rule_for(join, is_function ? 0 : format->id, false) : NULL;

	if (!rule)
		return USER_STACK_NONE;
	struct queue *queue = map_get(&join->queues, key_of(event->task->tid, rule));
	struct unwound *stack = !queue		    ? NULL
				: rule->comes_after ? take_after(queue, event)
						    : take_before(queue, event);

	if (!stack || stack->cpu != event->at.cpu ||
	    (is_function &&
	     names_start_of(names, stack->ip) != names_start_of(names, event->call->func)))
		return USER_STACK_LOST;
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
		if (join->cpus.at[stack->cpu].last == stack)
			join->cpus.at[stack->cpu].last = NULL;
		join->oldest = stack->newer;
		free(stack);
	}
}

void join_release(struct join *join)
{
	join_expire(join, UINT64_MAX);
	map_release(&join->queues);
	vec_free(&join->cpus);
	vec_free(&join->rules);
}
