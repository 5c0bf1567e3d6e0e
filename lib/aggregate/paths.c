#include "aggregate/paths.h"

#include <inttypes.h>

#include "event/explanation.h"
#include "event/frames.h"

void paths_weigh_off_cpu(struct paths *paths, bool with_wakers)
{
	paths->stacks.is_timed = true;
	paths->with_wakers = with_wakers;
}

static uint64_t key_of(const struct path *parent, const struct label *label)
{
	return (uint64_t)parent->id << 32 | label->id;
}

const struct path *path_find(const struct path_tree *tree, const struct path *parent,
			     const struct label *label)
{
	return map_get(&tree->by_step, key_of(parent, label));
}

static struct path *step(struct path_tree *tree, struct path *parent, const struct label *label)
{
	struct path *path = map_get(&tree->by_step, key_of(parent, label));

	if (path)
		return path;
	path = mem_zalloc(sizeof(*path));
	vec_push(&tree->all, path);
	*path = (struct path){.label = label,
			      .parent = parent,
			      .depth = parent->depth + 1,
			      .id = (uint32_t)tree->all.len};
	map_put(&tree->by_step, key_of(parent, label), path);
	return path;
}

static struct path *start_of(struct paths *paths, struct path_tree *tree, const struct event *event)
{
	return paths->by_task ? step(tree, &tree->root, label_of_task(paths->labeller, event))
			      : &tree->root;
}

static struct path *step_to_gap(struct paths *paths, struct path *path, const char *text)
{
	return step(&paths->stacks, path,
		    labels_get(paths->labeller->labels, LABEL_GAP, text, NULL));
}

static struct path *descend_user(struct paths *paths, struct path *path, const struct stack *stack)
{
	if (stack->user_end == USER_STACK_CUT)
		path = step_to_gap(paths, path, "[user stack cut short]");
	if (stack->user_end == USER_STACK_LOST)
		path = step_to_gap(paths, path, "[user stack lost]");
	for (size_t i = stack->user_depth; i--;) {
		const struct label *const *label = labels_of_user_frame(
			paths->labeller, (uint32_t)stack->frames[stack->depth + i]);

		for (; *label; label++)
			path = step(&paths->stacks, path, *label);
	}
	return path;
}

/* trace-cmd's user stacks are bare addresses. */
static struct path *descend_addresses(struct paths *paths, struct path *path,
				      const struct stack *stack)
{
	for (size_t i = stack->depth; i--;) {
		AUTO(mem) char *text = str_format("0x%" PRIx64, stack->frames[i]);

		path = step(&paths->stacks, path,
			    labels_get(paths->labeller->labels, LABEL_USER, text, NULL));
	}
	return path;
}

static struct path *descend_kernel(struct paths *paths, struct path *path,
				   const struct event *event)
{
	struct names *names = paths->labeller->names;
	const struct stack *stack = event->stack;

	if (kernel_stack_is_cut(names, stack))
		path = step_to_gap(paths, path, "[kernel stack cut short]");
	for (size_t i = stack->depth, own = tracer_frames(names, event); i-- > own;)
		if (!is_return_hook(names, stack->frames[i]))
			path = step(&paths->stacks, path,
				    label_of_address(paths->labeller, stack->frames[i]));
	return path;
}

static bool is_sample(const struct event *event)
{
	return event->payload.format && own_is(event->payload.format, "sample");
}

/* What the stack was taken at. NULL for a stack whose event was lost. */
static const struct label *cause_of(struct paths *paths, const struct event *event)
{
	const struct format *format = event->payload.format;

	if (event->call)
		return label_of_address(paths->labeller, event->call->func);
	if (is_sample(event))
		return NULL;
	if (format && str_eq(format->system, "ftrace") && str_ends(format->name, "_stack"))
		return NULL;
	return label_of_event(paths->labeller, event);
}

static void take_stack(struct paths *paths, const struct event *event)
{
	struct path *path = start_of(paths, &paths->stacks, event);
	const struct label *cause = cause_of(paths, event);

	if (event->user_stack)
		path = descend_addresses(paths, path, event->user_stack);
	if (event->stack)
		path = descend_kernel(paths, descend_user(paths, path, event->stack), event);
	if (cause && cause != path->label)
		path = step(&paths->stacks, path, cause);
	path->self += path->parent != NULL;
	paths->stacks.samples += path->parent && is_sample(event);
}

static void take_off_cpu(struct paths *paths, const struct event *event)
{
	struct path *top = start_of(paths, &paths->stacks, event);
	struct path *path = descend_kernel(paths, descend_user(paths, top, event->stack), event);
	const struct part *waker = paths->with_wakers ? event->waker : NULL;

	if (waker) {
		AUTO(mem)
		char *text =
			str_format("[woken by %s]", waker->context ? "an interrupt" : waker->comm);

		path = step_to_gap(paths, path, text);
	}
	if (waker && waker->stack)
		path = descend_kernel(paths, descend_user(paths, path, waker->stack),
				      &(struct event){.stack = waker->stack});
	if (path == top)
		path = step_to_gap(paths, path, "[no stack]");
	path->self = sum_of(path->self, event->duration);
	for (; path != top; path = path->parent)
		path->count++;
}

static void enter(void *self, struct open_call *call, const struct open_call *caller)
{
	struct paths *paths = self;

	call->tally = step(&paths->calls,
			   caller ? caller->tally : start_of(paths, &paths->calls, paths->event),
			   call->label);
}

static void leave(void *self, struct open_call *call, const struct ended_call *ended)
{
	struct path *path = call->tally;

	path->self = sum_of(path->self, ended->self);
	path->count += ended->is_whole;
	path->cut += ended->is_cut;
	((struct paths *)self)->calls.cut += ended->is_cut;
}

void paths_init(struct paths *paths, const struct sink *sink, struct labeller *labeller,
		bool by_task)
{
	static const struct call_counter counter = {enter, leave};

	*paths = (struct paths){.calls.is_timed = true,
				.stacks.of_stacks = true,
				.by_task = by_task,
				.labeller = labeller,
				.open = {sink, labeller, &counter, .aggregate = paths}};
}

void paths_take(struct paths *paths, const struct event *event)
{
	if (paths->stacks.is_timed) {
		if (event->is_off_cpu)
			take_off_cpu(paths, event);
		return;
	}
	paths->event = event;
	if (event->kind == EVENT_ENTER)
		open_calls_enter(&paths->open, event);
	if (event->kind == EVENT_LEAVE)
		open_calls_leave(&paths->open, event, 0);
	else if (event->stack || event->user_stack)
		take_stack(paths, event);
}

static int lightest_first(const void *a, const void *b)
{
	const struct path *x = *(struct path *const *)a, *y = *(struct path *const *)b;

	return x->total != y->total ? (x->total > y->total ? 1 : -1)
				    : label_compare(y->label, x->label);
}

static void weigh(struct path_tree *tree)
{
	for (size_t i = tree->all.len; i--;) {
		struct path *path = tree->all.at[i], *parent = path->parent;

		path->is_counted |= path->count || path->cut || path->self;
		parent->is_counted |= path->is_counted;
		path->total = sum_of(path->total, path->self);
		parent->total = sum_of(parent->total, path->total);
		if (!tree->is_timed)
			path->count = path->total;
		if (!parent->label || parent->label->kind == LABEL_TASK)
			parent->count += path->count;
	}
}

static void link_children(struct path_tree *tree)
{
	AUTO(mem) struct path **sorted = mem_zalloc(tree->all.len * sizeof(struct path *));
	size_t count = 0;

	vec_each(path, &tree->all)
		if ((*path)->is_counted)
			sorted[count++] = *path;
	qsort(sorted, count, sizeof(*sorted), lightest_first);
	for (size_t i = 0; i < count; i++) {
		sorted[i]->sibling = sorted[i]->parent->child;
		sorted[i]->parent->child = sorted[i];
	}
}

static void explain_emptiness(enum path_source source, struct error *err)
{
	error_fill(err, ENODATA, STATUS_FAILURE, "the trace has %s",
		   source == PATHS_OF_CALLS    ? "no graph of calls"
		   : source == PATHS_OF_STACKS ? "no stacks"
					       : "neither a graph of calls nor stacks");
	if (source != PATHS_OF_STACKS)
		error_add_hint(err, "for where the time goes: kft record -G FUNCTION");
	if (source != PATHS_OF_CALLS)
		error_add_hint(err, "for who calls: kft record -T FUNCTION --call-graph");
}

const struct path_tree *paths_finish(struct paths *paths, enum path_source source,
				     struct error *err)
{
	bool of_stacks = source == PATHS_EITHER ? paths->stacks.all.len || paths->had_stacks
						: source == PATHS_OF_STACKS;
	struct path_tree *tree = of_stacks ? &paths->stacks : &paths->calls;

	if (paths->stacks.is_timed && !paths->stacks.all.len) {
		error_fill(err, ENODATA, STATUS_FAILURE, "the trace has no task that left a CPU");
		return NULL;
	}
	if (!tree->root.child) {
		weigh(tree);
		link_children(tree);
	}
	if (tree->root.child)
		return tree;
	explain_emptiness(source, err);
	return NULL;
}

static void release_tree(struct path_tree *tree)
{
	map_release_values(&tree->by_step);
	vec_free(&tree->all);
}

/* The open calls point at their paths, so the paths of calls stay. */
void paths_reset(struct paths *paths)
{
	vec_each(each, &paths->calls.all) {
		struct path *path = *each;

		*path = (struct path){path->label, path->parent, .depth = path->depth,
				      .id = path->id};
	}
	paths->calls.root = paths->stacks.root = (struct path){0};
	paths->calls.cut = paths->stacks.samples = 0;
	paths->had_stacks |= paths->stacks.all.len > 0;
	release_tree(&paths->stacks);
}

void paths_release(struct paths *paths)
{
	open_calls_release(&paths->open);
	release_tree(&paths->calls);
	release_tree(&paths->stacks);
}

const struct path *path_next(const struct path *path, const struct path *top)
{
	if (path->child)
		return path->child;
	while (path != top && !path->sibling)
		path = path->parent;
	return path == top ? NULL : path->sibling;
}

void path_print_folded(struct buf *out, const struct path *path)
{
	if (path->depth > 1) {
		path_print_folded(out, path->parent);
		buf_putc(out, ';');
	}
	size_t at = out->len;

	buf_puts(out, path->label->text);
	for (char *mark; (mark = memchr(out->data + at, ';', out->len - at));)
		*mark = ':';
	/* flamegraph.pl knows this suffix. */
	if (path->label->kind == LABEL_INLINED)
		buf_puts(out, "_[i]");
}
