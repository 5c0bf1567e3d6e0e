#include "stage/calltree_buffer.h"

/* Trees below this share of their limit are never thinned for the sake of others. */
#define SMALL_SHARE 256
#define SPARE_CALLS 1024
/* If a task is renamed more often within one call, the latest name replaces the one before. */
#define MAX_NAMES 64

static void charge(struct holder *holder, struct held_tree *tree, size_t bytes)
{
	tree->bytes += bytes;
	holder->bytes += bytes;
}

static void free_extra(struct holder *holder, struct held_tree *tree, struct held *node)
{
	struct held_extra *extra = node->extra;

	if (!extra)
		return;
	charge(holder, tree, -extra->bytes);
	free((void *)extra->event.stack);
	free((void *)extra->event.user_stack);
	free((void *)extra->event.payload.data);
	if (extra->event.waker)
		free(extra->event.waker->stack);
	free((void *)extra->event.waker);
	parts_release(&extra->waits);
	free(extra);
}

static void free_tree(struct holder *holder, struct held_tree *tree)
{
	vec_each(node, tree)
		free_extra(holder, tree, node);
	holder->bytes -= tree->bytes;
	vec_free(&tree->open);
	vec_free(&tree->names);
	vec_free(tree);
	free(tree);
}

void holder_release(struct holder *holder)
{
	map_each(slot, &holder->by_task)
		free_tree(holder, slot->value);
	map_release(&holder->by_task);
	if (holder->spare)
		free_tree(holder, holder->spare);
	vec_free(&holder->playing);
}

struct held_tree *holder_find(struct holder *holder, const struct task *task)
{
	if (!holder->recent || holder->recent->task != task)
		holder->recent = map_get(&holder->by_task, (uintptr_t)task);
	return holder->recent;
}

struct held_tree *holder_begin(struct holder *holder, const struct task *task)
{
	struct held_tree *tree = holder->spare ?: mem_zalloc(sizeof(*tree));

	holder->spare = NULL;
	tree->task = task;
	tree->cutoff = tree->omitted = tree->names.len = 0;
	map_put(&holder->by_task, (uintptr_t)task, tree);
	return holder->recent = tree;
}

void holder_end(struct holder *holder, struct held_tree *tree)
{
	map_remove(&holder->by_task, (uintptr_t)tree->task);
	holder->recent = NULL;
	if (holder->spare || tree->cap > SPARE_CALLS) {
		free_tree(holder, tree);
		return;
	}
	vec_each(node, tree)
		free_extra(holder, tree, node);
	tree->len = tree->open.len = 0;
	holder->spare = tree;
}

struct held *held_after(const struct held_tree *tree, const struct held *node)
{
	size_t at = (size_t)(node - tree->at) + 1;

	while (at < tree->len && tree->at[at].level > node->level)
		at++;
	return &tree->at[at];
}

size_t held_sweep(struct holder *holder, struct held_tree *tree, const struct held *first)
{
	size_t kept = (size_t)(first - tree->at), before = tree->len;
	unsigned int below = UINT16_MAX;

	for (size_t at = kept; at < before; at++) {
		struct held *node = &tree->at[at];

		if (node->level <= below)
			below = node->is_dropped ? node->level : UINT16_MAX;
		if (node->level >= below) {
			free_extra(holder, tree, node);
			continue;
		}
		if (node->is_open)
			tree->open.at[node->level - 1] = kept;
		tree->at[kept++] = *node;
	}
	tree->len = kept;
	return before - kept;
}

static void resize(struct holder *holder, struct held_tree *tree, size_t cap)
{
	charge(holder, tree, (cap - tree->cap) * sizeof(*tree->at));
	tree->cap = cap;
	tree->at = mem_resize(tree->at, cap, sizeof(*tree->at));
}

/* Halves a tree, or leaves only its open calls. */
static void thin(struct holder *holder, struct held_tree *tree)
{
	size_t goal = tree->bytes / 2;

	while (tree->bytes - (tree->cap - tree->len) * sizeof(*tree->at) > goal &&
	       tree->len > tree->open.len) {
		tree->cutoff = tree->cutoff > UINT64_MAX / 2 ? UINT64_MAX : tree->cutoff * 2 + 1;
		vec_each(node, tree)
			node->is_dropped = !node->is_open && node->duration <= tree->cutoff;
		tree->omitted += held_sweep(holder, tree, tree->at);
	}
	resize(holder, tree, tree->len + 1);
}

static void make_room(struct holder *holder, struct held_tree *tree)
{
	size_t tree_limit = holder->tree_limit ?: HELD_TREE_LIMIT;
	struct held_tree *largest = tree;

	if (tree->bytes > tree_limit) {
		thin(holder, tree);
	} else if (holder->bytes > (holder->limit ?: HELD_LIMIT) &&
		   tree->bytes > tree_limit / SMALL_SHARE) {
		map_each(slot, &holder->by_task)
			if (((struct held_tree *)slot->value)->bytes > largest->bytes)
				largest = slot->value;
		thin(holder, largest);
	}
	if (tree->len == tree->cap)
		resize(holder, tree, tree->cap + tree->cap / 4 + 16);
}

struct held_extra *held_extra(struct holder *holder, struct held_tree *tree, struct held *node)
{
	if (!node->extra) {
		node->extra = mem_zalloc(sizeof(*node->extra));
		charge(holder, tree, node->extra->bytes = sizeof(*node->extra));
	}
	return node->extra;
}

static void *copy(size_t *total, const void *bytes, size_t size)
{
	*total += size;
	return memcpy(mem_zalloc(size + 1), bytes, size);
}

static const struct stack *copy_stack(size_t *total, const struct stack *stack)
{
	return stack ? copy(total, stack, stack_size(stack)) : NULL;
}

static const struct part *copy_waker(size_t *total, const struct part *waker)
{
	struct part *kept = waker ? copy(total, waker, sizeof(*waker)) : NULL;

	if (kept)
		kept->stack = (struct stack *)copy_stack(total, waker->stack);
	return kept;
}

static void keep_extra(struct holder *holder, struct held_tree *tree, const struct event *event)
{
	struct held_extra *extra = held_extra(holder, tree, vec_last(tree));
	size_t bytes = 0;

	if (event->call) {
		extra->caller = event->call->caller;
		extra->args = event->call->args;
	} else {
		extra->event = *event;
		extra->event.payload.data = copy(&bytes, event->payload.data, event->payload.size);
		extra->event.waker = copy_waker(&bytes, event->waker);
	}
	extra->event.stack = copy_stack(&bytes, event->stack);
	extra->event.user_stack = copy_stack(&bytes, event->user_stack);
	extra->bytes += bytes;
	charge(holder, tree, bytes);
}

/* Returns its index. */
static uint8_t keep_name(struct held_tree *tree, const char *comm)
{
	const struct task *task = tree->task;

	if (!tree->names.len || memcmp(vec_last(&tree->names)->comm, comm, COMM_SIZE) != 0 ||
	    vec_last(&tree->names)->tid != task->tid) {
		tree->names.len -= tree->names.len == MAX_NAMES;
		vec_push(&tree->names, (struct held_name){.tid = task->tid, .birth = task->birth});
		memcpy(vec_last(&tree->names)->comm, comm, COMM_SIZE);
	}
	return (uint8_t)(tree->names.len - 1);
}

void held_add(struct holder *holder, struct held_tree *tree, const struct event *event)
{
	const struct call *call = event->call;

	make_room(holder, tree);
	tree->instance = event->at.instance;
	tree->at[tree->len++] = (struct held){
		.func = call ? call->func : 0,
		.start = event->at.ts,
		.record = event->at.record,
		.entry_record = call ? call->start.record : 0,
		.cpu = (uint16_t)event->at.cpu,
		.flags = event->at.flags,
		.preempt_count = event->at.preempt_count,
		.name = keep_name(tree, event->comm),
		.level = (uint16_t)(tree->open.len + 1),
		.depth = call ? (uint8_t)call->depth : 0,
		.is_event = !call,
		.is_open = call != NULL,
		.in_goroutine = call && call->in_goroutine,
		.entry_lost = call && call->entry_lost,
	};
	if (call)
		vec_push(&tree->open, tree->len - 1);
	if (!call || event->stack || call->caller || call->args.count)
		keep_extra(holder, tree, event);
}

struct held *held_close(struct holder *holder, struct held_tree *tree, const struct event *leave)
{
	struct held *node = &tree->at[tree->open.at[--tree->open.len]];

	node->end_name = keep_name(tree, leave->comm);
	node->func = leave->call->func;
	node->end = leave->at.ts;
	node->end_record = leave->at.record;
	node->end_cpu = (uint16_t)leave->at.cpu;
	node->end_flags = leave->at.flags;
	node->end_preempt_count = leave->at.preempt_count;
	node->duration =
		leave->exit_lost ? node->end - MIN(node->start, node->end) : leave->duration;
	node->retval = leave->retval;
	node->is_open = false;
	node->in_goroutine = leave->call->in_goroutine;
	node->exit_lost = leave->exit_lost;
	node->has_retval = leave->has_retval;
	node->retval_missing = leave->retval_missing;
	if (!tree->cutoff || node->duration > tree->cutoff || node->exit_lost || !tree->open.len)
		return node;
	node->is_dropped = true;
	tree->omitted += held_sweep(holder, tree, node);
	return NULL;
}

/* For that one event, the task has the id that it had then. */
static void play(const struct held_tree *tree, uint8_t name, struct event *event, struct sink *sink)
{
	const struct held_name *then = &tree->names.at[name];
	struct task *task = (struct task *)tree->task;
	uint64_t birth = task->birth;
	int tid = task->tid;

	task->tid = then->tid;
	task->birth = then->birth;
	event->comm = then->comm;
	sink_take(sink, event);
	task->tid = tid;
	task->birth = birth;
}

static void play_start(struct holder *holder, const struct held_tree *tree, const struct held *node,
		       struct sink *sink)
{
	const struct held_extra *extra = node->extra;
	struct event enter = {.kind = EVENT_ENTER,
			      .at = {node->start, node->cpu, node->flags, node->preempt_count,
				     tree->instance, node->record},
			      .task = tree->task,
			      .stack = extra ? extra->event.stack : NULL};
	struct call call = {.start = enter.at,
			    .func = node->func,
			    .depth = node->depth,
			    .in_goroutine = node->in_goroutine,
			    .entry_lost = node->entry_lost,
			    .stack = (struct stack *)enter.stack};

	call.start.record = node->entry_record;
	if (extra) {
		call.caller = extra->caller;
		call.args = extra->args;
	}
	vec_push(&holder->playing, (struct replayed){node, call});
	enter.call = &vec_last(&holder->playing)->call;
	play(tree, node->name, &enter, sink);
}

static void play_end(const struct held_tree *tree, const struct replayed *open, struct sink *sink)
{
	const struct held *node = open->node;
	const struct held_extra *extra = node->extra;
	struct event leave = {
		.kind = EVENT_LEAVE,
		.at = {node->end, node->end_cpu, node->end_flags, node->end_preempt_count,
		       tree->instance, node->end_record},
		.task = tree->task,
		.call = &open->call,
		.exit_lost = node->exit_lost,
		.has_retval = node->has_retval,
		.retval_missing = node->retval_missing,
		.error = node->error,
		.duration = node->exit_lost ? 0 : node->duration,
		.retval = node->retval,
		.split = extra && time_split_total(&extra->split) ? &extra->split : NULL,
		.repeat = extra && extra->repeat.times ? &extra->repeat : NULL,
		.waits = extra && extra->waits.len ? &extra->waits : NULL,
		.folded = extra ? extra->folded : 0,
	};

	play(tree, node->end_name, &leave, sink);
}

void held_play(struct holder *holder, const struct held_tree *tree, const struct held *root,
	       struct sink *sink)
{
	const struct held *end = held_after(tree, root);

	/* An open call must not move. */
	if (!holder->playing.cap)
		holder->playing.at = mem_resize(NULL, holder->playing.cap = MAX_CALL_DEPTH + 1,
						sizeof(*holder->playing.at));
	for (const struct held *node = root;; node++) {
		while (holder->playing.len &&
		       (node == end || vec_last(&holder->playing)->node->level >= node->level))
			play_end(tree, &holder->playing.at[--holder->playing.len], sink);
		if (node == end)
			break;
		if (node->is_event)
			play(tree, node->name, &node->extra->event, sink);
		else
			play_start(holder, tree, node, sink);
	}
}
