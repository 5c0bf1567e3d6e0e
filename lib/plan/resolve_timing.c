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

static int resolve_waits(struct resolved_spec *resolved, struct kernel *kernel,
			 const struct spec *spec, struct error *err)
{
	bool is_whole = spec->explain.on || !target_is_narrow(&spec->target);

	strings_split(&resolved->waits, "sched:sched_switch sched:sched_waking", " ");
	if (spec->explain.on)
		strings_add(&resolved->waits, "sched:sched_migrate_task");
	resolved->filter.waits = is_whole ? WAITS_OF_ALL : WAITS_OF_TARGET;
	vec_each(name, &resolved->waits) {
		if (find_chosen(resolved, *name)) {
			error_fill(err, EINVAL, STATUS_USAGE, "--off-cpu takes %s itself", *name);
			return error_hint(err, "leave it out here; 'kft report -e %s' shows it",
					  *name);
		}
		if (!event_format_load(&kernel->fs, *name, NULL, kernel->formats, err))
			return -1;
		strings_add(&resolved->filter.hidden, *name);
	}
	if (!spec->explain.on)
		strings_add(&resolved->filter.hidden, OWN_SYSTEM ":blocked");
	return event_format_load(&kernel->fs, "ftrace:kernel_stack", NULL, kernel->formats, err)
		       ? 0
		       : -1;
}

int resolve_timing(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if ((spec->explain.on || spec->off_cpu) && resolve_waits(resolved, kernel, spec, err) < 0)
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
