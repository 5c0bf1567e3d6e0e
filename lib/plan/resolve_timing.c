/* Adds the events that tell where a task's time went: for explain, --off-cpu and --slower-than. */
#include "kernel/events.h"
#include "plan/resolved_spec.h"

/* The events for CPU-local interrupts differ between architectures. */
static const char *const timing_events[] = {
	"sched:sched_switch",
	"sched:sched_wakeup",
	"irq:irq_handler_e*",
	"irq:softirq_e*",
	"ipi:ipi_e*",
	"irq_vectors:local_timer_e*",
	"irq_vectors:call_function*",
	"irq_vectors:reschedule_e*",
	"irq_vectors:irq_work_e*",
};

static const struct resolved_event *find_chosen(const struct resolved_spec *resolved,
						const char *name)
{
	vec_each(event, &resolved->events)
		if (str_eq(event->name, name))
			return event;
	return NULL;
}

/* An event that the user has chosen stays in the run's first buffer, where it may have no stack. */
static int add_wait(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		    const char *name, struct error *err)
{
	if (find_chosen(resolved, name) && spec->off_cpu) {
		error_fill(err, EINVAL, STATUS_USAGE, "--off-cpu takes %s itself", name);
		return error_hint(err, "leave it out here; 'kft report -e %s' shows it", name);
	}
	if (find_chosen(resolved, name))
		return 0;
	strings_add(&resolved->waits, name);
	strings_add(&resolved->filter.hidden, name);
	return event_format_load(&kernel->fs, name, NULL, kernel->formats, err) ? 0 : -1;
}

static int resolve_waits(struct resolved_spec *resolved, struct kernel *kernel,
			 const struct spec *spec, struct error *err)
{
	bool is_whole = spec->explain.on || !target_is_narrow(&spec->target);

	resolved->filter.waits = is_whole ? WAITS_OF_ALL : WAITS_OF_TARGET;
	resolved->filter.hide_probes |= spec->tracer != TRACER_NONE && !spec->explain.on;
	if (spec->off_cpu)
		strings_add(&resolved->filter.hidden, OWN_SYSTEM ":blocked");
	if (add_wait(resolved, kernel, spec, "sched:sched_switch", err) < 0 ||
	    add_wait(resolved, kernel, spec, "sched:sched_waking", err) < 0 ||
	    (spec->explain.on &&
	     add_wait(resolved, kernel, spec, "sched:sched_migrate_task", err) < 0))
		return -1;
	return event_format_load(&kernel->fs, "ftrace:kernel_stack", NULL, kernel->formats, err)
		       ? 0
		       : -1;
}

static bool needs_waits(struct kernel *kernel, const struct spec *spec)
{
	return spec->explain.on || spec->off_cpu ||
	       (spec->calltree.slow && !spec->target.cpus.len &&
		kernel_has_option(kernel, "stacktrace"));
}

int resolve_timing(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (needs_waits(kernel, spec) && resolve_waits(resolved, kernel, spec, err) < 0)
		return -1;
	if (!spec->calltree.slow && !spec->explain.on)
		return 0;
	if (spec->target.cpus.len) {
		resolved_spec_add_note(
			resolved,
			"-C hides what a task does on other CPUs, so times are not split");
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(timing_events); i++)
		events_list(&kernel->fs, timing_events[i], &names);
	vec_each(name, &names) {
		const struct resolved_event *asked = find_chosen(resolved, *name);

		if (asked && asked->filter) {
			error_fill(
				err, EINVAL, STATUS_USAGE,
				"--slower-than needs every %s, so that event cannot have a filter",
				*name);
			return error_hint(
				err,
				"leave out the -f, or record without it and give it to 'kft report'");
		}
		if (asked || strings_has(&resolved->waits, *name) ||
		    (spec->explain.on && str_starts(*name, "sched:")))
			continue;
		if (!event_format_load(&kernel->fs, *name, NULL, kernel->formats, err))
			return -1;
		vec_push(&resolved->events,
			 (struct resolved_event){.name = str_dup(*name), .is_hidden = true});
		strings_add(&resolved->filter.hidden, *name);
	}
	resolved->filter.timed = true;
	return 0;
}
