#include "model/cgroups.h"

#include "spec/cgroup_name.h"

#define KERNEL_CLONE_INTO_CGROUP 0x200000000

static const char *intern(struct tasks *tasks, const char *path, size_t len)
{
	return len ? dict_add(&tasks->cgroups, path, len)->key : NULL;
}

static const char *path_in(struct tasks *tasks, const struct payload *payload, const char *name)
{
	const struct field *field = format_field(payload->format, name);
	size_t len = 0;
	const char *path = field ? payload_bytes(payload, field, &len) : NULL;

	return intern(tasks, path, len);
}

/* Returns whether that has made it a part of the target. */
static bool move(struct tasks *tasks, struct task *task, const char *cgroup)
{
	bool was_traced = task->role & ROLE_TRACED;

	task->cgroup = cgroup;
	if (!tasks->traced_cgroup || task->role & ROLE_KFT)
		return false;
	task->role &= ~(unsigned int)ROLE_TRACED;
	task->role |= cgroup && cgroup_is_within(cgroup, tasks->traced_cgroup) ? ROLE_TRACED : 0;
	return !was_traced && task->role & ROLE_TRACED;
}

void cgroups_inherit(struct tasks *tasks, struct task *child, const struct task *parent,
		     uint64_t clone_flags)
{
	const struct name_source *source = tasks->source;
	const char *cgroup = clone_flags & KERNEL_CLONE_INTO_CGROUP ? NULL : parent->cgroup;

	child->ns_tid = 0;
	/* No tracepoint has these two, and /proc has them only if the task still runs. */
	if (source->task_cgroup) {
		AUTO(mem)
		char *now =
			source->task_cgroup(source->symbols.context, child->tid, &child->ns_tid);

		cgroup = cgroup ?: intern(tasks, now, strlen(now ?: ""));
	}
	move(tasks, child, cgroup);
}

static void on_found(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	current->ns_tid = (int)payload_named(payload, "ns_tid");
	move(tasks, current, path_in(tasks, payload, "path"));
}

/* It comes just after the record of the fork. */
static void on_born(struct tasks *tasks, struct task *parent, const struct payload *payload)
{
	static const char *const ids[] = {"id1", "id2", "id3"};
	struct task *child = tasks_find(tasks, (int)payload_named(payload, "child"));
	uint64_t level = payload_named(payload, "level"), id = payload_named(payload, "cgroup");
	const struct name_source *source = tasks->source;

	if (!child || !source->cgroup_path)
		return;
	if (level && level <= ARRAY_SIZE(ids))
		child->ns_tid = (int)payload_named(payload, ids[level - 1]);
	if (id == payload_named(payload, "parents_cgroup"))
		return;
	AUTO(mem) char *path = source->cgroup_path(source->symbols.context, id);

	if (path)
		move(tasks, child, intern(tasks, path, strlen(path)));
	tasks->joins += child->role & ROLE_TRACED && !(parent->role & ROLE_TRACED);
}

/* The record is the same whether a leader moves alone, which is rare, or with its threads. */
static void on_attach(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	int tid = (int)payload_named(payload, "pid");
	const char *cgroup = path_in(tasks, payload, "dst_path");

	(void)current;
	tasks->joins += move(tasks, tasks_get(tasks, tid, 0), cgroup);
	map_each(slot, &tasks->by_id) {
		struct task *thread = slot->value;

		if (thread->pid == tid && !thread->death)
			move(tasks, thread, cgroup);
	}
}

task_rule *cgroup_rule_for(const struct format *format)
{
	if (own_is(format, "cgroup"))
		return on_found;
	if (own_is(format, OWN_BIRTH_PROBE))
		return on_born;
	return str_eq(format->system, "cgroup") && str_eq(format->name, "cgroup_attach_task")
		       ? on_attach
		       : NULL;
}
