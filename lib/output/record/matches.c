#include "output/record/matches.h"

#include "event/syscall.h"
#include "stage/calltree_buffer.h"
#include "stage/edge_probes.h"
#include "stage/target.h"

/* A return probe may fire this long after the graph's exit, with an interrupt's tree between. */
#define RETURN_WINDOW (10 * NS_PER_MS)

struct tree {
	struct buf events;
	struct buf early;   /* the hits of entry probes since the last root, which the next one may
			       need */
	struct buf syscall; /* the entry of the task's latest system call */
	bool is_in_syscall;
	int tid, cpu;
	int level;     /* the context of its root */
	uint64_t last; /* the time of its last entry or exit */
	bool is_kept;
	bool is_dropped; /* it outgrew its memory */
};

static uint64_t key_of(int tid, int cpu)
{
	return tid ? (uint32_t)tid : (uint64_t)(cpu + 1) << 32;
}

static void empty(struct matches *matches, struct tree *tree)
{
	matches->bytes -= tree->events.len;
	if (tree->events.cap > HELD_TREE_LIMIT / 256)
		buf_release(&tree->events);
	tree->events.len = 0;
}

static void keep(struct matches *matches, struct tree *tree)
{
	backlog_add(matches->backlog, &tree->events);
	empty(matches, tree);
	tree->is_kept = true;
}

static void add(struct matches *matches, struct tree *tree, const struct buf *packed)
{
	if (tree->is_dropped || !packed->len)
		return;
	buf_add(&tree->events, packed->data, packed->len);
	matches->bytes += packed->len;
	bool is_oversized = tree->events.len > HELD_TREE_LIMIT || matches->bytes > HELD_LIMIT;

	if (is_oversized && matches->drops_oversized && !tree->is_kept) {
		empty(matches, tree);
		tree->is_dropped = true;
	} else if (is_oversized || tree->is_kept) {
		matches->unjudged += !tree->is_kept;
		keep(matches, tree);
	}
}

static struct tree *tree_of(struct matches *matches, const struct event *event)
{
	uint64_t key = key_of(event->task->tid, event->at.cpu);
	struct tree *tree = map_get(&matches->trees, key);

	if (!tree) {
		map_put(&matches->trees, key, tree = mem_zalloc(sizeof(*tree)));
		*tree = (struct tree){.tid = event->task->tid, .cpu = event->at.cpu};
	}
	return tree;
}

static void begin_root(struct matches *matches, struct tree *tree, const struct event *event)
{
	int level = context_level(event->at.flags);

	if (level <= tree->level || event->at.ts - tree->last > RETURN_WINDOW) {
		empty(matches, tree);
		tree->level = level;
		tree->is_kept = tree->is_dropped = false;
	}
	add(matches, tree, &tree->early);
	tree->early.len = 0;
}

static void take_outside(struct matches *matches, const struct event *event,
			 const struct buf *packed)
{
	const struct format *format = event->payload.format;

	if (format && format_field(format, AT_ENTRY)) {
		struct tree *tree = tree_of(matches, event);

		if (tree->early.len &&
		    event->at.ts - ((struct packed_event *)tree->early.data)->ts > RETURN_WINDOW)
			tree->early.len = 0;
		buf_add(&tree->early, packed->data, packed->len);
		tree->last = event->at.ts;
	} else if (format && format_field(format, AT_RETURN)) {
		struct tree *tree = tree_of(matches, event);

		if (event->at.ts - tree->last <= RETURN_WINDOW)
			add(matches, tree, packed);
	}
}

/* Records of further data come before the one that they belong to. */
static void take_syscall(struct tree *tree, const struct event *event, const struct buf *packed)
{
	int type = event->payload.format->id;

	if (!tree->is_in_syscall || tree->syscall.len > HELD_TREE_LIMIT / 64)
		tree->syscall.len = 0;
	tree->is_in_syscall = type != SYSCALL_TYPE_EXIT;
	tree->last = event->at.ts;
	buf_add(&tree->syscall, packed->data, packed->len);
}

void matches_take(struct matches *matches, const struct event *event, const struct buf *packed)
{
	bool is_call = event->raw->kind == EVENT_ENTER || event->raw->kind == EVENT_LEAVE;
	const struct task *other = tasks_find(&matches->model->tasks, target_other_task(event));
	struct tree *others =
		other && other->open ? map_get(&matches->trees, key_of(other->tid, 0)) : NULL;

	if (is_syscall_record(event->payload.format)) {
		take_syscall(tree_of(matches, event), event, packed);
		return;
	}
	/* A wake-up or a switch splits the time of the task that it is about. */
	if (others && other != event->task)
		add(matches, others, packed);
	if (!is_call && !event->task->open) {
		take_outside(matches, event, packed);
		return;
	}
	struct tree *tree = tree_of(matches, event);

	if (!event->task->open)
		begin_root(matches, tree, event);
	tree->last = event->at.ts;
	add(matches, tree, packed);
}

void matches_keep(struct matches *matches, const struct event *event)
{
	struct tree *tree = tree_of(matches, event);

	matches->has_dropped_match |= tree->is_dropped;
	if (event->syscall)
		backlog_add(matches->backlog, &tree->syscall);
	keep(matches, tree);
}

static void free_tree(struct tree *tree)
{
	buf_release(&tree->events);
	buf_release(&tree->early);
	buf_release(&tree->syscall);
	free(tree);
}

void matches_settle(struct matches *matches, uint64_t time, bool keeps_open)
{
	struct map left = {0};

	map_each(slot, &matches->trees) {
		struct tree *tree = slot->value;
		const struct task *task = tree->tid
						  ? tasks_find(&matches->model->tasks, tree->tid)
						  : tasks_get(&matches->model->tasks, 0, tree->cpu);

		if (tree->last <= time &&
		    !(task && (task->open || (tree->is_in_syscall && !task->death)))) {
			empty(matches, tree);
			free_tree(tree);
			continue;
		}
		map_put(&left, slot->key, tree);
		if (keeps_open && tree->events.len &&
		    ((struct packed_event *)tree->events.data)->ts <= time) {
			matches->unjudged++;
			keep(matches, tree);
		}
	}
	map_release(&matches->trees);
	matches->trees = left;
}

void matches_release(struct matches *matches)
{
	map_each(slot, &matches->trees)
		free_tree(slot->value);
	map_release(&matches->trees);
}
