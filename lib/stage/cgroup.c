/* --cgroup on a recording: selects the tasks of a cgroup and those below it, while they are in it.
 */
#include "spec/cgroup_name.h"
#include "stage/target.h"

/* The stage's data for a task. */
struct membership {
	const char *cgroup; /* the one that `is_inside` is about */
	bool is_inside;
};

static bool start(void *self)
{
	return ((struct stage *)self)->pipeline->spec->target.cgroup;
}

static bool is_inside(struct stage *stage, const struct task *task)
{
	struct membership *known = sink_task(stage, task);

	if (known->cgroup != task->cgroup)
		*known = (struct membership){
			task->cgroup,
			task->cgroup && cgroup_name_match(stage->pipeline->spec->target.cgroup,
							  task->cgroup)};
	return known->is_inside;
}

static bool selects(void *self, const struct event *event)
{
	struct stage *stage = self;

	if (is_inside(stage, event->task))
		return true;
	const struct task *other =
		tasks_find(&stage->pipeline->model->tasks, target_other_task(event));

	return other && is_inside(stage, other);
}

static int check(void *self, struct error *err)
{
	const struct pipeline *pipeline = ((struct stage *)self)->pipeline;
	const char *name = pipeline->spec->target.cgroup;
	AUTO(strings) struct strings paths = {0};

	/* A later cgroup may make the name ambiguous. */
	if (!err)
		return 1;
	vec_each(entry, &pipeline->model->tasks.cgroups)
		strings_add(&paths, (*entry)->key);
	if (!paths.len) {
		error_fill(err, ENOENT, STATUS_FAILURE, "%s does not have the cgroups of its tasks",
			   pipeline->source->name);
		return error_hint(err,
				  "'kft record' keeps them, on a host with cgroups of version 2");
	}
	strings_sort_unique(&paths);
	AUTO(mem) char *path = cgroup_name_find(name, &paths, err);

	return path ? 0 : error_prefix(err, "in %s", pipeline->source->name);
}

const struct stage_type cgroup_stage = {
	.task_size = sizeof(struct membership),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_TASK,
	.check = check,
};
