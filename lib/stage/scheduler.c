#include "stage/scheduler.h"

#include "base/pattern.h"
#include "format/own.h"

static const struct {
	const char *system, *glob;
	enum meaning meaning;
	const char *other, *cpu;
} meanings[] = {
	{"sched", "sched_switch", MEANS_SWITCH, "next_pid", ""},
	{"sched", "sched_waking", MEANS_WAKING, "pid", "target_cpu"},
	{"sched", "sched_wakeup", MEANS_WAKEUP, "pid", "target_cpu"},
	{"sched", "sched_migrate_task", MEANS_MIGRATION, "pid", "dest_cpu"},
	{"task", "task_newtask", MEANS_FORK, "pid", ""},
	{"irq", "*_entry", MEANS_INTERRUPT, "", ""},
	{"irq", "*_exit", MEANS_INTERRUPT_END, "", ""},
	{"irq_vectors", "*_entry", MEANS_INTERRUPT, "", ""},
	{"irq_vectors", "*_exit", MEANS_INTERRUPT_END, "", ""},
	{"ipi", "*_entry", MEANS_INTERRUPT, "", ""},
	{"ipi", "*_exit", MEANS_INTERRUPT_END, "", ""},
	{OWN_SYSTEM, "sample", MEANS_SAMPLE, "", ""},
	{OWN_SYSTEM, "blocked", MEANS_BLOCKED, "", ""},
};

const struct scheduler_format *scheduler_format(struct scheduler_formats *known,
						const struct format *format)
{
	struct scheduler_format *found = map_get(&known->by_id, (uint64_t)format->id);

	if (found)
		return found;
	map_put(&known->by_id, (uint64_t)format->id, found = mem_zalloc(sizeof(*found)));
	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (str_eq(format->system, meanings[i].system) &&
		    glob_matches(meanings[i].glob, format->name))
			*found = (struct scheduler_format){meanings[i].meaning,
							   format_field(format, meanings[i].other),
							   format_field(format, meanings[i].cpu),
							   format_field(format, "prev_state")};
	return found;
}

void scheduler_formats_release(struct scheduler_formats *known)
{
	map_release_values(&known->by_id);
}
