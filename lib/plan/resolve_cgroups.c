/* Finds the target of --cgroup, and the events by which the model follows tasks' cgroups. */
#include "kernel/events.h"
#include "plan/resolved_spec.h"

/* No tracepoint tells where clone3() has put a task, or what its id is in its own namespace. */
#define BIRTH_PROBE                                                                            \
	OWN_BIRTH_PROBE                                                                        \
	"=wake_up_new_task child=p->pid cgroup=p->cgroups->dfl_cgrp->kn->id "                  \
	"parents_cgroup=p->real_parent->cgroups->dfl_cgrp->kn->id level=p->thread_pid->level " \
	"id1=p->thread_pid->numbers[1].nr id2=p->thread_pid->numbers[2].nr "                   \
	"id3=p->thread_pid->numbers[3].nr"

static void add_birth_probe(struct resolved_spec *resolved, struct kernel *kernel)
{
	struct error ignored;

	resolved->prober = resolved->prober ?: prober_new(kernel);
	if (probe_resolve(&resolved->birth_probe, resolved->prober,
			  &(struct probe_request){.spec = BIRTH_PROBE}, &ignored) == 0) {
		resolved->filter.hide_probes = true;
		return;
	}
	probe_release(&resolved->birth_probe);
	resolved_spec_add_note(
		resolved,
		"kft cannot probe forks here, so it may miss a short-lived task that starts straight in the cgroup");
}

int resolve_cgroups(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		    struct error *err)
{
	const char *name = spec->target.cgroup;

	if (name && cgroup_tree_find(&resolved->cgroup, name, err) < 0)
		return -1;
	resolved->filter.cgroup = resolved->cgroup.path;
	if (!name && !((spec->wants_cgroups || spec->is_recording) && cgroups_are_visible()))
		return 0;
	resolved->follows_cgroups =
		event_format_load(&kernel->fs, CGROUP_EVENT, NULL, kernel->formats, err);
	if (name && !resolved->follows_cgroups)
		return error_hint(err, "kft needs this event to follow a cgroup");
	if (name)
		add_birth_probe(resolved, kernel);
	return 0;
}
