#include "stage/filter.h"

#include "stage/rules.h"
#include "stage/target.h"

enum {
	MARK_CHECKED = 1 << 0,
	MARK_ROOT = 1 << 1,
	MARK_SKIP = 1 << 2,
	MARK_INTERRUPT = 1 << 3,
	MARK_STACKED = 1 << 4,
};

/* These run as an interrupt begins or ends, while the kernel's flags still say that a task runs. */
static const char *const interrupt_edges[] = {
	"irq_enter",
	"irq_enter_rcu",
	"irq_exit",
	"irq_exit_rcu",
	"__irq_exit_rcu",
	"*irqentry_*",
	"*sysvec_*",
	"__common_interrupt",
	"gic_handle_irq",
	"do_interrupt_handler",
	"__hrtimer_rearm_deferred",
};

static const char *const probe_handlers[] = {
	"kprobe_ftrace_handler",
	"kprobe_int3_handler",
	"optimized_callback",
	"*rethook*",
	"kretprobe_*",
	"uprobe_notify_resume",
	"uprobe_pre_sstep_notifier",
	"uprobe_post_sstep_notifier",
	/* Those that take a user stack at a tracepoint. */
	"perf_trace_*",
	"perf_tp_event",
	"perf_syscall_*",
	"perf_swevent_get_recursion_context",
	/* Those that record a system call. */
	"__bpf_trace_*",
	"bpf_trace_run*",
};

struct filter {
	struct sink sink;
	struct sink *next;
	const struct filter_spec *spec;
	struct model *model;
	struct rules rules;
	uint64_t passed;
};

void filter_spec_release(struct filter_spec *spec)
{
	strings_release(&spec->roots);
	strings_release(&spec->skips);
	strings_release(&spec->stacked);
}

bool filter_spec_limit(struct filter_spec *spec)
{
	const struct strings *lists[] = {&spec->roots, &spec->skips, &spec->stacked};
	size_t all = 0, globs = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		all += lists[i]->len;
		vec_each(text, lists[i])
			globs += rule_is_glob(*text);
	}
	if (all <= MAX_STORED_PATTERNS && globs <= MAX_STORED_GLOBS)
		return true;
	filter_spec_release(spec);
	return false;
}

static unsigned int marks_of(struct filter *filter, uint64_t func)
{
	struct name *name = names_get(&filter->model->names, func);

	if (name->marks)
		return name->marks;
	name->marks = MARK_CHECKED;
	/* A function with no name, as in a module that is gone, may well be what was asked for. */
	if (!name->known)
		return name->marks |= MARK_ROOT;
	return name->marks |= rules_match(&filter->rules, name->text, name->module);
}

static void pass(struct filter *filter, const struct event *event)
{
	filter->passed += event->kind != EVENT_LOST;
	if (event->kind == EVENT_LEAVE)
		filter->model->lost_values += event->retval_missing + event->call->args_missing;
	filter->next->event(filter->next, event);
}

static bool is_pruned(const struct filter *filter, const struct call *call,
		      const struct call *parent, unsigned int marks)
{
	const struct filter_spec *spec = filter->spec;

	if (marks & MARK_SKIP || (spec->depth && call->level > spec->depth))
		return true;
	/* A root that was asked for by name shows even if it runs in an interrupt. */
	if (!spec->no_interrupts || (call->level == 1 && spec->roots.len))
		return false;
	int outer = parent ? context_level(parent->start.flags) : 0;

	return marks & MARK_INTERRUPT || context_level(call->start.flags) > outer;
}

/* A call that is to show brings its callers with it. */
static void show_held(struct filter *filter, struct task *task)
{
	vec_each(call, &task->calls) {
		if (call->state != CALL_HELD)
			continue;
		call->state = CALL_SHOWN;
		pass(filter, &(struct event){.kind = EVENT_ENTER,
					     .at = call->start,
					     .task = task,
					     .call = call,
					     .stack = call->stack});
	}
}

static bool is_early(const struct filter *filter, const struct task *task)
{
	return target_is_early(&filter->model->tasks, filter->spec->only_traced, task);
}

static void enter(struct filter *filter, const struct event *event)
{
	const struct filter_spec *spec = filter->spec;
	struct call *call = event->call;
	size_t open = event->task->calls.len;
	const struct call *parent = open > 1 ? &event->task->calls.at[open - 2] : NULL;

	if (parent && parent->state == CALL_PRUNED) {
		call->state = CALL_PRUNED;
		return;
	}
	bool early = is_early(filter, event->task);

	if (!early && !target_wants(&filter->model->tasks, spec->only_traced, event))
		return;
	unsigned int marks = marks_of(filter, call->func);
	bool inside = parent && parent->state != CALL_OUTSIDE;

	if (!inside && spec->roots.len && !(marks & (MARK_ROOT | MARK_SKIP)))
		return;
	call->level = inside ? parent->level + 1 : 1;
	bool awaits_stack = marks & MARK_STACKED && !call->stack;

	call->state = is_pruned(filter, call, parent, marks) ? CALL_PRUNED : CALL_HELD;
	if (call->state == CALL_PRUNED || early || spec->threshold || awaits_stack)
		return;
	if (inside && parent->state == CALL_HELD) {
		show_held(filter, event->task);
	} else {
		call->state = CALL_SHOWN;
		pass(filter, event);
	}
}

static void leave(struct filter *filter, const struct event *event)
{
	const struct call *call = event->call;
	uint64_t took = event->exit_lost ? event->at.ts - call->start.ts : event->duration;

	if (call->state == CALL_HELD && took >= filter->spec->threshold &&
	    !is_early(filter, event->task))
		show_held(filter, event->task);
	if (call->state == CALL_SHOWN)
		pass(filter, event);
}

static void stacked(struct filter *filter, const struct event *event)
{
	if (event->call->state == CALL_HELD && !filter->spec->threshold &&
	    !is_early(filter, event->task))
		show_held(filter, event->task);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct filter *filter = (struct filter *)sink;

	if (event->kind == EVENT_ENTER)
		enter(filter, event);
	else if (event->kind == EVENT_LEAVE)
		leave(filter, event);
	else if (event->kind == EVENT_STACKED)
		stacked(filter, event);
	else if (event->kind == EVENT_LOST ||
		 target_wants(&filter->model->tasks, filter->spec->only_traced, event))
		pass(filter, event);
}

static void on_settle(struct sink *sink, uint64_t until)
{
	struct sink *next = ((struct filter *)sink)->next;

	next->settle(next, until);
}

static void on_free(struct sink *sink)
{
	struct filter *filter = (struct filter *)sink;

	filter->next->free(filter->next);
	rules_release(&filter->rules);
	free(filter);
}

struct sink *filter_new(const struct filter_spec *spec, struct model *model, struct sink *next)
{
	struct filter *filter = mem_zalloc(sizeof(*filter));

	*filter = (struct filter){
		.sink = {on_event, on_settle, on_free}, .next = next, .spec = spec, .model = model};
	rules_add_all(&filter->rules, &spec->roots, MARK_ROOT);
	rules_add_all(&filter->rules, &spec->skips, MARK_SKIP);
	rules_add_all(&filter->rules, &spec->stacked, MARK_STACKED);
	for (size_t i = 0; spec->no_interrupts && i < ARRAY_SIZE(interrupt_edges); i++)
		rules_add(&filter->rules, interrupt_edges[i], MARK_INTERRUPT);
	for (size_t i = 0; spec->hide_probes && i < ARRAY_SIZE(probe_handlers); i++)
		rules_add(&filter->rules, probe_handlers[i], MARK_SKIP);
	return &filter->sink;
}

uint64_t filter_passed(const struct sink *filter)
{
	return ((const struct filter *)filter)->passed;
}
