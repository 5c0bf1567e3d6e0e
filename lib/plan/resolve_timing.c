/* Adds the events that --slower-than uses to split a call's time. */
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

int resolve_timing(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (!spec->calltree.slow)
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
		if (asked)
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
