/*
 * Applies the -G, -g, --depth and noirqs of the run that made the trace. The kernel has done most
 * of this to save work, but it cannot do all of it, and does some only roughly.
 */
#include "arch/arch.h"
#include "event/frames.h"
#include "stage/rules.h"
#include "stage/stage.h"

enum {
	IS_ROOT = 1 << 0,
	IS_SKIPPED = 1 << 1,
	IS_INTERRUPT = 1 << 2,
};

static const char *const probe_handlers[] = {
	"kprobe_ftrace_handler",
	"*rethook*",
	"kprobe_busy_*",
	"*kretprobe*",
	"trampoline_handler",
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
	/* The one that takes a kernel stack at a tracepoint. */
	"stack_trace_save",
};

struct stored_functions {
	struct stage stage;
	const struct stored_filter *filter;
	struct rules rules;
	bool has_roots, prunes_by_name;
	bool is_over_limit;
};

struct place {
	int16_t level; /* from 1; 0 outside every root, and -1 in a pruned subtree */
	uint8_t context;
};

static void skip_probes(struct rules *rules, const struct arch *arch)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_handlers); i++)
		rules_add(rules, probe_handlers[i], IS_SKIPPED);
	for (const char *const *trap = arch->probe_traps; *trap; trap++)
		rules_add(rules, *trap, IS_SKIPPED);
}

static bool start(void *self)
{
	struct stored_functions *stored = self;
	const struct stored_filter *filter = &stored->stage.pipeline->source->metadata->filter;

	stored->filter = filter;
	stored->is_over_limit = stored->stage.pipeline->spec->input && !rules_fit(filter);
	if (!stored->is_over_limit) {
		rules_add_all(&stored->rules, &filter->roots, IS_ROOT);
		rules_add_all(&stored->rules, &filter->skips, IS_SKIPPED);
		stored->has_roots = filter->roots.len || filter->has_program_roots;
	}
	for (const char *const *edge = interrupt_edges; filter->no_interrupts && *edge; edge++)
		rules_add(&stored->rules, *edge, IS_INTERRUPT);
	if (filter->hide_probes)
		skip_probes(&stored->rules,
			    stored->stage.pipeline->source->machine->arch ?: host_arch);
	stored->prunes_by_name = filter->skips.len || filter->no_interrupts || filter->hide_probes;
	return stored->rules.all.len || stored->has_roots || filter->depth || stored->is_over_limit;
}

static int level_of(struct stored_functions *stored, const struct call *call, struct place parent)
{
	const struct stored_filter *filter = stored->filter;

	if (parent.level < 0)
		return -1;
	unsigned int marks =
		parent.level && !stored->prunes_by_name
			? 0
			: rules_match_address(&stored->rules, stage_names(stored), call->func);

	/* A function with no name, as in a module that is gone, may well be what was asked for. */
	if (marks & RULE_UNKNOWN_NAME)
		marks = filter->roots.len || !call->func ? IS_ROOT : 0;
	if (call->origin)
		marks = call->origin == CALL_OF_PROGRAM_ROOT ? IS_ROOT : 0;
	if (!parent.level && stored->has_roots && !(marks & (IS_ROOT | IS_SKIPPED)))
		return 0;
	if (marks & IS_SKIPPED || (filter->depth && parent.level >= filter->depth))
		return -1;
	/* A root that was asked for by name shows even if it runs in an interrupt. */
	if (filter->no_interrupts && (parent.level || !stored->has_roots) &&
	    (marks & IS_INTERRUPT || context_level(call->start.flags) > parent.context))
		return -1;
	return parent.level + 1;
}

static void on_event(void *self, const struct event *event)
{
	if (event->kind == EVENT_ENTER) {
		struct place *place = sink_call(self, event->task);
		struct place parent =
			sink_depth(self, event->task) > 1 ? place[-1] : (struct place){0};

		*place = (struct place){(int16_t)level_of(self, event->call, parent),
					(uint8_t)context_level(event->call->start.flags)};
	}
	if ((event->kind != EVENT_ENTER && event->kind != EVENT_LEAVE) ||
	    ((struct place *)sink_call(self, event->task))->level > 0)
		stage_pass(self, event);
}

static void explain(void *self)
{
	const struct stored_functions *stored = self;
	const struct pipeline *pipeline = stored->stage.pipeline;

	if (stored->is_over_limit)
		pipeline->say(
			DIAG_WARNING,
			"%s stores over %d patterns or %d globs, so its -G and -g were left to the kernel, and other calls may show",
			pipeline->source->name, MAX_STORED_PATTERNS, MAX_STORED_GLOBS);
}

static void release(void *self)
{
	rules_release(&((struct stored_functions *)self)->rules);
}

const struct stage_type stored_functions_stage = {
	.size = sizeof(struct stored_functions),
	.call_size = sizeof(struct place),
	.forks = true,
	.start = start,
	.event = on_event,
	.explain = explain,
	.release = release,
};
