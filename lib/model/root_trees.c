#include "model/root_trees.h"

#include "model/usual_calls.h"

/* In bytes: all trees, one tree, and an empty one. Beyond these limits, the model gets them. */
#define MAX_HELD (UINT32_C(4) << 20)
#define MAX_ROOT_TREE (UINT32_C(1) << 20)
#define TREE_COST 512
#define MAX_SPARE_TREES 8
#define RECENT_CPUS 64U

/* Records that followed each other in a page, and in time. */
struct run {
	uint64_t ts; /* of the first */
	const struct cpu_buffer *cpu_buffer;
	size_t end; /* in its tree's bytes */
};

struct root_tree {
	const struct task *task;
	const struct cpu_buffer *cpu_buffer; /* of its last record */
	int depth;			     /* the root's */
	struct buf bytes;
	struct {
		VEC(struct run);
	} runs;
	uint64_t records;
	TAILQ_ENTRY(root_tree) in_held;
};

struct root_trees {
	struct model *model;
	struct usual_layout layouts[2]; /* an entry's, and an exit's */
	TAILQ_HEAD(, root_tree) held;
	struct map by_task;
	struct root_tree *recent[RECENT_CPUS]; /* NULL, or the tree of a CPU's last record */
	size_t size;
	struct {
		VEC(struct root_tree *);
	} spare;
};

static const struct machine host = {.big_endian = HOST_BIG_ENDIAN};

static struct usual_layout layout_of(const struct model *model, const char *name,
				     enum event_kind kind)
{
	const struct format *format = formats_by_name(model->source->formats, "ftrace", name);

	return format ? usual_layout_of(format, kind) : (struct usual_layout){0};
}

struct root_trees *root_trees_new(struct model *model)
{
	struct usual_layout enter = layout_of(model, "funcgraph_entry", EVENT_ENTER);
	struct usual_layout leave = layout_of(model, "funcgraph_exit", EVENT_LEAVE);

	if (!enter.format || !leave.format || model->source->metadata->is_filtered_copy)
		return NULL;
	struct root_trees *trees = mem_zalloc(sizeof(*trees));

	*trees = (struct root_trees){.model = model, .layouts = {enter, leave}};
	TAILQ_INIT(&trees->held);
	return trees;
}

static void free_tree(struct root_tree *tree)
{
	buf_release(&tree->bytes);
	vec_free(&tree->runs);
	free(tree);
}

static struct root_tree **recent_of(struct root_trees *trees, const struct cpu_buffer *cpu_buffer)
{
	return &trees->recent[(unsigned int)cpu_buffer->cpu % RECENT_CPUS];
}

static void leave_cpu(struct root_trees *trees, const struct root_tree *tree)
{
	if (*recent_of(trees, tree->cpu_buffer) == tree)
		*recent_of(trees, tree->cpu_buffer) = NULL;
}

static void forget(struct root_trees *trees, struct root_tree *tree)
{
	leave_cpu(trees, tree);
	TAILQ_REMOVE(&trees->held, tree, in_held);
	map_remove(&trees->by_task, (uintptr_t)tree->task);
	trees->size -= TREE_COST + tree->bytes.len;
	tree->records = tree->bytes.len = tree->runs.len = 0;
	if (trees->spare.len < MAX_SPARE_TREES)
		vec_push(&trees->spare, tree);
	else
		free_tree(tree);
}

void root_trees_free(struct root_trees *trees)
{
	map_each(slot, &trees->by_task)
		free_tree(slot->value);
	vec_each(tree, &trees->spare)
		free_tree(*tree);
	vec_free(&trees->spare);
	map_release(&trees->by_task);
	free(trees);
}

static void give_back(struct root_trees *trees, struct root_tree *tree)
{
	unsigned char *bytes = (unsigned char *)tree->bytes.data;
	struct page_reader at = {.next = bytes};

	vec_each(run, &tree->runs) {
		for (at.ts = run->ts, at.end = bytes + run->end; page_step_short(&host, &at);) {
			memcpy(at.data + COMMON_PID, &tree->task->tid, sizeof(int));
			model_take(trees->model,
				   &(struct record){at.ts, run->cpu_buffer, at.data, at.size, 0});
		}
	}
	forget(trees, tree);
}

void root_trees_give_back(struct root_trees *trees)
{
	const struct instance current = {.number = trees->model->tasks.instance};

	while (!TAILQ_EMPTY(&trees->held))
		give_back(trees, TAILQ_FIRST(&trees->held));
	tasks_set_instance(&trees->model->tasks, &current);
}

static bool is_exit(const struct root_trees *trees, const struct record *record)
{
	return (int)usual_number(record, COMMON_TYPE, 2) == trees->layouts[1].format->id;
}

/*
 * -1 unless it is an entry or an exit that a tree can hold. Only the model counts the calls that
 * were too deep. Entries and exits come in no pattern, so this does not branch on which it is.
 */
static int depth_of(const struct root_trees *trees, const struct task *task,
		    const struct record *record)
{
	bool leaves = is_exit(trees, record);
	const struct usual_layout *layout = &trees->layouts[leaves];

	if ((int)usual_number(record, COMMON_TYPE, 2) != layout->format->id ||
	    record->size < layout->size || record->size > RECORD_MAX_SHORT_SIZE)
		return -1;
	uint64_t depth = usual_number(record, layout->depth, 4);
	uint64_t overrun = (usual_number(record, layout->too_deep, 4) ^ task->too_deep) * leaves;

	return depth < MAX_CALL_DEPTH && !overrun ? (int)depth : -1;
}

/* Whether the task's next tree owes nothing to what came before, nor to the task itself. */
static bool is_plain(const struct model *model, const struct task *task)
{
	bool is_traced = task->role & ROLE_TRACED || !model->source->metadata->filter.only_traced;

	for (size_t level = 0; level < ARRAY_SIZE(task->early); level++)
		if (task->early[level].stack)
			return false;
	return task->losses == model->calls.losses && !model->values.is_set && is_traced &&
	       !(task->role & (ROLE_KFT | ROLE_BEFORE_EXEC));
}

static struct root_tree *begin(struct root_trees *trees, const struct task *task,
			       const struct record *record)
{
	struct root_tree *tree =
		trees->spare.len ? trees->spare.at[--trees->spare.len] : mem_zalloc(sizeof(*tree));

	tree->task = task;
	tree->cpu_buffer = record->cpu_buffer;
	tree->depth = depth_of(trees, task, record);
	TAILQ_INSERT_TAIL(&trees->held, tree, in_held);
	map_put(&trees->by_task, (uintptr_t)task, tree);
	trees->size += TREE_COST;
	return tree;
}

/* The tree of the record's task, which begins here if the record is a root's entry; or NULL. */
static __attribute__((noinline)) struct root_tree *find_tree(struct root_trees *trees,
							     const struct record *record, int tid)
{
	const struct task *task = tasks_get(&trees->model->tasks, tid, record->cpu_buffer->cpu);

	/* A thread may have taken this id in an exec, and its calls tell: see model/exec.h. */
	if (task->death)
		root_trees_give_back(trees);
	if (task->death || task->open)
		return NULL;
	struct root_tree *tree = map_get(&trees->by_task, (uintptr_t)task);

	if (!tree && !is_exit(trees, record) && depth_of(trees, task, record) >= 0 &&
	    is_plain(trees->model, task))
		tree = begin(trees, task, record);
	if (!tree)
		return NULL;
	leave_cpu(trees, tree);
	tree->cpu_buffer = record->cpu_buffer;
	return *recent_of(trees, record->cpu_buffer) = tree;
}

/* Takes from the merge the records inside the tree that it would give next, in one piece. */
static void hold_following(struct root_trees *trees, struct root_tree *tree)
{
	struct merge *merge = trees->model->source->merge;
	uint64_t before, count = 0;
	struct page_reader last = merge_peek(merge, &before), at = last;
	const unsigned char *start = at.next;
	const struct task *task = tree->task;
	const int tid = task->tid, root_depth = tree->depth;

	for (; page_step_short(&host, &at) && at.ts < before; last = at, count++) {
		const struct record record = {.data = at.data, .size = at.size};

		if ((int)usual_number(&record, COMMON_PID, 4) != tid ||
		    depth_of(trees, task, &record) <= root_depth)
			break;
		memcpy(at.data + COMMON_PID, &(int){ROOT_TREES_TID}, sizeof(int));
	}
	merge_skip_to(merge, last);
	buf_add(&tree->bytes, start, (size_t)(last.next - start));
	tree->records += count;
}

static FLATTEN void hold(struct root_trees *trees, struct root_tree *tree,
			 const struct record *record, bool is_last)
{
	size_t len = tree->bytes.len;
	unsigned char *copy = page_append_record(&tree->bytes, record->data, record->size);

	memcpy(copy + COMMON_PID, &(int){ROOT_TREES_TID}, sizeof(int));
	tree->records++;
	if (!is_last)
		hold_following(trees, tree);
	vec_push(&tree->runs, (struct run){record->ts, record->cpu_buffer, tree->bytes.len});
	trees->size += tree->bytes.len - len;
}

bool root_trees_take(struct root_trees *trees, const struct record *record, struct buf *whole)
{
	const struct cpu_buffer *cpu_buffer = record->cpu_buffer;

	tasks_set_instance(&trees->model->tasks, cpu_buffer->instance);
	if (!record->data || cpu_buffer->internal || trees->size > MAX_HELD) {
		root_trees_give_back(trees);
		return false;
	}
	int tid = (int)usual_number(record, COMMON_PID, 4);
	struct root_tree *tree = *recent_of(trees, cpu_buffer);

	if ((!tree || tree->cpu_buffer != cpu_buffer || tree->task->tid != tid) &&
	    !(tree = find_tree(trees, record, tid)))
		return false;
	int depth = depth_of(trees, tree->task, record);
	bool is_last = depth <= tree->depth && tree->records;

	/* A second entry at the root's depth may be an interrupt's, or may cut the root. */
	if (depth < 0 || (is_last && !is_exit(trees, record)) || tree->bytes.len > MAX_ROOT_TREE) {
		give_back(trees, tree);
		return false;
	}
	hold(trees, tree, record, is_last);
	/* Whatever is missing inside the tree, this exit leaves no call open. */
	if (is_last) {
		buf_add(whole, tree->bytes.data, tree->bytes.len);
		trees->model->records += tree->records;
		forget(trees, tree);
	}
	return true;
}
