#include "plan/resolve_tally.h"

#include "base/pattern.h"
#include "plan/resolved_spec.h"
#include "plan/syscall_format.h"

/* Of the tracepoints that are about another task, those whose arguments kft knows. */
static const struct {
	const char *name;
	int task_arg;
} subject_args[] = {
	{"sched_switch", 2},	 {"sched_waking", 0},	    {"sched_wakeup", 0},
	{"sched_wakeup_new", 0}, {"sched_migrate_task", 0},
};

/*
 * What a hook or the program may call itself. Those calls would count as lost events, and a kernel
 * that does not refuse them all could recurse without end.
 */
static const char *const own_callees[] = {
	"*bpf*",
	"*rcu*",
	"migrate_*able*",
	"*preempt*",
	"*smp_processor_id",
	"*spin_*lock*",
	"*irq_work*",
	"*_nofault*",
	"*sched_clock*",
	"*clock_get_cycles",
	"*clock_*read*",
	"read_tsc",
	"read_hpet",
	"*fprobe*",
	"*ftrace*",
	NULL,
};

/*
 * What a task may die in. Such a call would keep its place among the open ones, and the kernel
 * would never free the trampoline that waits for its return.
 */
static const char *const last_calls[] = {
	"*_sys_call",
	"*sys_exit",
	"*sys_exit_group",
	"do_exit",
	"do_group_exit",
	"do_task_dead",
	"__schedule",
	"*exit_to_user_mode*",
	"arch_do_signal_or_restart",
	"get_signal",
	"ret_from_fork",
	"kthread",
	"*kthread*exit",
	"io_wq_worker",
	"io_sq_thread",
	"vhost_task_fn",
	"call_usermodehelper_exec_async",
	"syscall_trace_enter",
	"__secure_computing",
	"__seccomp_filter",
	NULL,
};

static int needs_events(struct error *err, const char *cause)
{
	return error_set(err, ENOTSUP, "%s", cause);
}

static bool filters_events(const struct spec *spec)
{
	return spec->target.cpus.len || spec->from || spec->to != UINT64_MAX || spec->where ||
	       spec->calltree.errors || spec_stops(spec) || spec_filters_nesting(spec) ||
	       spec->graph.given;
}

static bool takes_more_than_calls(const struct spec *spec)
{
	return spec_has_stacks(spec) || spec->sample_hz || spec->off_cpu || spec->syscalls.on ||
	       spec->show_task_events || spec->show_mmap_events || spec->irq_info ||
	       spec->probed_keys.len || spec_traces_programs(spec);
}

static int check_spec(const struct spec *spec, struct error *err)
{
	bool counts = spec->tally.kind == TALLY_COUNTS;

	if (spec->tally.is_refused)
		return needs_events(err, "--every-event is given");
	if (spec->tally.obstacle)
		return needs_events(err, spec->tally.obstacle);
	if (filters_events(spec))
		return needs_events(err, "a filter or an option of the graph needs them");
	if (takes_more_than_calls(spec))
		return needs_events(err,
				    "the run takes more than kernel functions and tracepoints");
	if (counts && spec->tracer == TRACER_GRAPH)
		return needs_events(err, "the graph tracer is to count the calls");
	if (!counts && spec->events.len)
		return needs_events(err, "it times only functions");
	return 0;
}

static int add_functions(struct tally_sites *sites, const struct resolved_spec *resolved,
			 const struct kernel *kernel, const struct spec *spec, struct error *err)
{
	const struct function_set *traced = &resolved->sets[LIST_TRACE];

	if (!traced->lines.len || traced->lines.len > MAX_TALLY_HOOKS)
		return error_set(err, E2BIG, "-T does not choose from 1 to %d functions",
				 MAX_TALLY_HOOKS);
	if (traced->in_modules || traced->awaited.len)
		return needs_events(err, "a function is in a module");
	vec_each(function, &kernel->functions) {
		if (!ints_has(&traced->lines, (int)function->index) ||
		    ints_has(&resolved->sets[LIST_NOTRACE].lines, (int)function->index))
			continue;
		/* The kernel finds the function to attach to by its name. */
		if (!functions_find_sole(&kernel->functions, function->name))
			return error_set(err, ENOTSUP, "several functions are named %s",
					 function->name);
		if (glob_matches_any(own_callees, function->name))
			return error_set(err, ENOTSUP, "a BPF program may call %s itself",
					 function->name);
		if (spec->tally.kind != TALLY_COUNTS &&
		    glob_matches_any(last_calls, function->name))
			return error_set(err, ENOTSUP, "a task may die in %s", function->name);
		vec_push(sites, (struct tally_site){function->name, .syscall = -1});
	}
	return 0;
}

static int syscall_of(const char *event)
{
	struct syscall_numbers numbers = syscall_numbers(false);
	const char *name =
		event + strlen(str_starts(event, "sys_exit_") ? "sys_exit_" : "sys_enter_");
	int found = -1;

	vec_each(call, &numbers)
		if (str_eq(syscall_kernel_name(call->name), name))
			found = call->nr;
	vec_free(&numbers);
	return found;
}

static int add_event(struct tally_sites *sites, const struct resolved_event *event,
		     const struct kernel *kernel, const struct spec *spec, struct error *err)
{
	AUTO(mem) char *system = str_ndup(event->name, strcspn(event->name, ":"));
	const char *name = event->name + strlen(system) + 1;
	struct tally_site site = {.format = formats_by_name(kernel->formats, system, name),
				  .syscall = -1,
				  .subject_arg = -1};

	if (event->filter)
		return needs_events(err, "an event has a filter");
	if (event->is_probe || !site.format)
		return error_set(err, ENOTSUP, "%s is a probe", event->name);
	/* These change a task's name or role as they fire. */
	if (str_eq(system, "task"))
		return error_set(err, ENOTSUP, "kft follows tasks by %s", event->name);
	if (str_eq(system, "syscalls") && (site.syscall = syscall_of(name)) < 0)
		return error_set(err, ENOTSUP, "kft has no number for %s", name);
	site.subject = subject_rule_for(site.format);
	for (size_t i = 0; i < ARRAY_SIZE(subject_args); i++)
		if (str_eq(name, subject_args[i].name))
			site.subject_arg = subject_args[i].task_arg;
	if (site.subject && (site.subject_arg < 0 || spec->target.cgroup))
		return error_set(err, ENOTSUP, "%s is about another task", event->name);
	vec_push(sites, site);
	return 0;
}

int resolve_tally(struct tally_sites *sites, const struct resolved_spec *resolved,
		  const struct kernel *kernel, const struct spec *spec, struct error *err)
{
	if (check_spec(spec, err) < 0 ||
	    (spec->tracer != TRACER_NONE && add_functions(sites, resolved, kernel, spec, err) < 0))
		return -1;
	/* Every call inside another is delivered, which the graph tracer does more cheaply. */
	if (spec->tally.kind == TALLY_QUICK_CALLS && sites->len > 1)
		return needs_events(err, "--slower-than has several functions");
	if (resolved->markers.on)
		return needs_events(err, "markers are no tracepoint");
	if (resolved->probes.len)
		return needs_events(err, "the run has a probe");
	vec_each(event, &resolved->events)
		if (!event->is_hidden && add_event(sites, event, kernel, spec, err) < 0)
			return -1;
	return 0;
}
