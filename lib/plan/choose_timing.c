/* The part of a choice that adds the events by which --slower-than splits a call's time. */
#include "kernel/events.h"
#include "plan/choice.h"

/* Those of the processors' own interrupts differ between architectures. */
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

static const struct chosen_event *find_chosen(const struct choice *choice, const char *name)
{
	vec_each(event, &choice->events)
		if (str_eq(event->name, name))
			return event;
	return NULL;
}

int choose_timing(struct choice *choice, struct kernel *kernel, const struct selection *what,
		  struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (!what->why.slow)
		return 0;
	if (what->target.cpus.len) {
		choice_add_note(choice,
				"-C hides what a task does on other CPUs, so times are not split");
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(timing_events); i++) {
		const char *pattern = timing_events[i];
		AUTO(mem)
		char *system = str_format("events/%.*s", (int)strcspn(pattern, ":"), pattern);

		if (tracefs_has(&kernel->fs, system) &&
		    events_list(&kernel->fs, pattern, &names, err) < 0)
			return -1;
	}
	vec_each(name, &names) {
		const struct chosen_event *asked = find_chosen(choice, *name);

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
		vec_push(&choice->events,
			 (struct chosen_event){.name = str_dup(*name), .is_hidden = true});
		strings_add(&choice->why.hidden, *name);
	}
	choice->why.timed = true;
	return 0;
}
