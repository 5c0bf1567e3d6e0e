#include "event/frames.h"

#include "arch/arch.h"
#include "base/pattern.h"
#include "base/symbols.h"
#include "event/unknown.h"

const char *const interrupt_edges[] = {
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
	NULL,
};

/* What lies between a hit and the taking of its stack, for a tracepoint, a probe or a chain. */
static const char *const tracer_globs[] = {
	"trace_event_*",
	"__traceiter_*",
	"trace_buffer_*",
	"__trace_stack",
	"trace_syscall_*",
	"*ftrace_*",
	"function_*trace_call",
	"*kprobe_*",
	"*kretprobe*",
	"trampoline_handler",
	"*rethook*",
	"*_pre_handler",
	"*uprobe*",
	"*uretprobe*",
	"handler_chain",
	"*eprobe_*",
	"event_triggers_*",
	"__trace_trigger_soft_disabled",
	"event_hist_trigger",
	"hist_trigger_*",
	"action_trace",
	"trace_synth",
	NULL,
};

/* Return addresses that a tracer has planted. The kernel cannot unwind through two at once. */
static const char *const return_hooks[] = {"return_to_handler", "arch_rethook_trampoline",
					   "*kretprobe_trampoline", NULL};

static const char *const interrupt_entries[] = {"*sysvec_*",
						"*common_interrupt",
						"__handle_irq_event_percpu",
						"handle_softirqs",
						"__do_softirq",
						"*_handle_irq",
						"do_handle_IPI",
						"arch_timer_handler_*",
						"*nmi_handle*",
						NULL};

static const char *const plumbing[] = {"*schedule",
				       "schedule_*timeout*",
				       "io_schedule*",
				       "schedule_preempt_disabled",
				       "preempt_schedule*",
				       "__cond_resched",
				       "__switch_to*",
				       "try_to_wake_up",
				       "*wake_up*",
				       "*wake_function",
				       "*wake_bit_function",
				       "wake_page_function",
				       "pollwake",
				       "bit_wait*",
				       "*wait_on_bit*",
				       "complete",
				       "complete_all",
				       "set_task_cpu",
				       "do_syscall_*",
				       "entry_SYSCALL*",
				       "x64_sys_call",
				       "el0*_svc*",
				       "el0t_64_sync*",
				       "invoke_syscall*",
				       "ret_from_fork*",
				       "kthread",
				       NULL};

enum {
	FRAME_CHECKED = 1 << 0,
	FRAME_TRACER = 1 << 1,
	FRAME_HOOK = 1 << 2,
	FRAME_UPROBE = 1 << 3, /* all that led to it is the trap of a probe in a program */
	FRAME_INTERRUPT = 1 << 4,
	FRAME_PLUMBING = 1 << 5,
};

static unsigned int frame_kind(struct name *name)
{
	if (name->frame_kind)
		return name->frame_kind;
	AUTO(mem) char *plain = str_ndup(name->text, symbol_plain_length(name->text));
	/* Trampolines are made as tracing starts, after the symbols were read. */
	bool is_tracer = !name->known || glob_matches_any(tracer_globs, plain);

	for (const struct arch *const *arch = known_archs; *arch; arch++)
		is_tracer |= glob_matches_any((*arch)->probe_traps, plain);

	return name->frame_kind = FRAME_CHECKED | (is_tracer ? FRAME_TRACER : 0) |
				  (glob_matches_any(interrupt_entries, plain)
					   ? FRAME_INTERRUPT | FRAME_PLUMBING
					   : 0) |
				  (glob_matches_any(plumbing, plain) ? FRAME_PLUMBING : 0) |
				  (glob_matches_any(return_hooks, plain) ? FRAME_HOOK : 0) |
				  (glob_matches("u*probe_dispatcher", plain) ? FRAME_UPROBE : 0);
}

bool is_return_hook(struct names *names, uint64_t frame)
{
	return frame_kind(names_get(names, frame)) & FRAME_HOOK;
}

bool is_interrupt_entry(struct names *names, uint64_t frame)
{
	return frame_kind(names_get(names, frame)) & FRAME_INTERRUPT;
}

bool is_plumbing(struct names *names, uint64_t frame)
{
	return frame_kind(names_get(names, frame)) & FRAME_PLUMBING;
}

bool kernel_stack_is_cut(struct names *names, const struct stack *stack)
{
	return stack->depth && is_return_hook(names, stack->frames[stack->depth - 1]);
}

size_t tracer_frames(struct names *names, const struct event *event)
{
	uint64_t func = event->call ? names_start_of(names, event->call->func) : 0;

	/* On Linux 5.10, a trampoline can have the name of a module's freed code. */
	if (func && event->stack->depth > 1 && names_get(names, event->stack->frames[0])->module &&
	    names_start_of(names, event->stack->frames[0]) != func &&
	    names_start_of(names, event->stack->frames[1]) == func)
		return 1;
	for (size_t count = 0; count < event->stack->depth; count++) {
		struct name *name = names_get(names, event->stack->frames[count]);

		if (event->stack->frames[count] - name->offset == func ||
		    !(frame_kind(name) & FRAME_TRACER))
			return count;
		/* In a trace's text, only a frame has its function's real address. */
		if (is_stand_in_address(func) && str_eq(name->text, names_get(names, func)->text))
			return count;
		if (frame_kind(name) & FRAME_UPROBE)
			return event->stack->depth;
	}
	return 0;
}
