#include "plan/probes.h"

#include "kernel/events.h"
#include "kernel/users.h"

/* Takes over `path` and `removal`. */
static void append(struct plan *plan, char *path, const char *line, char *removal)
{
	vec_push(plan, (struct step){.action = ACTION_APPEND,
				     .path = path,
				     .value = str_dup(line),
				     .undo = removal ? UNDO_APPEND : UNDO_NONE,
				     .old_value = removal});
}

static void make_instance_once(struct plan *plan, const char *instance)
{
	AUTO(mem) char *path = str_format("instances/%s", instance);

	vec_each(step, plan)
		if (str_eq(step->path, path))
			return;
	vec_push(plan,
		 (struct step){.action = ACTION_MKDIR, .path = str_dup(path), .undo = UNDO_RMDIR});
	/*
	 * It only holds triggers, so it can be small. But on 6.1 a resize of any buffer stops the
	 * top level's from ever growing to its default size, and this write makes that grow first.
	 */
	vec_push(plan, (struct step){.action = ACTION_WRITE,
				     .path = buffer_path(instance, "events/enable"),
				     .value = str_dup("0")});
	vec_push(plan, (struct step){.action = ACTION_WRITE,
				     .path = buffer_path(instance, "buffer_size_kb"),
				     .value = str_dup("4")});
}

void plan_add_probe(struct plan *plan, const struct probe_lowered *probe, const char *instance)
{
	vec_each(line, probe)
		append(plan, str_dup("dynamic_events"), line->add,
		       line->remove ? str_dup(line->remove) : NULL);
	if (!probe->trigger)
		return;
	AUTO(mem) char *file = event_path(probe->hit_event, "trigger");

	make_instance_once(plan, instance);
	append(plan, buffer_path(instance, file), probe->trigger,
	       str_format("!%s", probe->trigger));
}
