#include "run/task_snapshot.h"

#include "kernel/procfs.h"
#include "spec/cgroup_name.h"

/* For the task that was added last. */
static void find_cgroup(struct task_snapshot *snapshot, bool is_nested)
{
	struct local_task *local = vec_last(&snapshot->locals);
	struct own_task *task = vec_last(snapshot);

	local->cgroup = procfs_cgroup(local->tid);
	local->ns_tid = is_nested ? procfs_inner_id(local->tid) : 0;
	if (snapshot->cgroup->path && local->cgroup && !(task->role & ROLE_KFT) &&
	    cgroup_is_within(local->cgroup, snapshot->cgroup->path))
		task->role |= ROLE_TRACED;
}

static int add_threads(struct task_snapshot *snapshot, int pid, const struct ints *tids,
		       unsigned int role, struct error *err)
{
	AUTO(ints) struct ints local = {0};
	AUTO(ints) struct ints global = {0};

	vec_each(tid, tids) {
		if (map_get(&snapshot->seen, (uint64_t)*tid))
			continue;
		map_put(&snapshot->seen, (uint64_t)*tid, snapshot);
		vec_push(&local, *tid);
		vec_push(&global, *tid);
	}
	if (!local.len)
		return 0;
	vec_push(&global, pid);
	if (ids_translate(&snapshot->ids, &global, err) < 0)
		return -1;
	bool is_nested = snapshot->takes_cgroups && procfs_inner_id(pid);

	for (size_t i = 0; i < local.len; i++) {
		struct own_task task = {.type = OWN_TYPE_TASK,
					.tid = global.at[i],
					.pid = *vec_last(&global),
					.role = role,
					.comm = "kft"};
		/* These run kft's code, and are known even where /proc cannot show them. */
		bool is_ours = role & (ROLE_KFT | ROLE_BEFORE_EXEC);

		if (!task.tid || (!is_ours && procfs_comm(local.at[i], task.comm) < 0))
			continue;
		vec_push(snapshot, task);
		vec_push(&snapshot->locals, (struct local_task){pid, .tid = local.at[i]});
		if (snapshot->takes_cgroups)
			find_cgroup(snapshot, is_nested);
	}
	return 0;
}

int task_snapshot_add(struct task_snapshot *snapshot, int pid, int tid, unsigned int role,
		      struct error *err)
{
	return add_threads(snapshot, pid, &(struct ints){.at = &tid, .len = 1}, role, err);
}

static int add_process(struct task_snapshot *snapshot, int pid, unsigned int role,
		       struct error *err)
{
	AUTO(ints) struct ints tids = {0};

	procfs_threads(pid, &tids);
	return add_threads(snapshot, pid, &tids, role, err);
}

/* With ROLE_WITH_CHILDREN, its descendants too. kft's own tasks are in the task snapshot already.
 */
static int add_family(struct task_snapshot *snapshot, int pid, unsigned int role, struct error *err)
{
	AUTO(ints) struct ints family = {0};

	vec_push(&family, pid);
	for (size_t i = 0; i < family.len; i++) {
		if (add_process(snapshot, family.at[i], role, err) < 0)
			return -1;
		if (role & ROLE_WITH_CHILDREN)
			procfs_children(family.at[i], &family);
	}
	return 0;
}

int task_snapshot_add_target(struct task_snapshot *snapshot, const struct target *target,
			     struct error *err)
{
	unsigned int role = ROLE_TRACED | (target->no_inherit ? 0 : ROLE_WITH_CHILDREN);

	vec_each(pid, &target->pids)
		if (add_family(snapshot, *pid, role | ROLE_WITH_THREADS, err) < 0)
			return -1;
	vec_each(tid, &target->tids) {
		int pid = procfs_process_of(*tid);

		if (pid > 0 && task_snapshot_add(snapshot, pid, *tid, role, err) < 0)
			return -1;
	}
	/* Any task may join a cgroup later, so all are needed. */
	return target->cgroup ? task_snapshot_add_rest(snapshot, err) : 0;
}

int task_snapshot_add_rest(struct task_snapshot *snapshot, struct error *err)
{
	AUTO(ints) struct ints pids = {0};

	if (procfs_is_ours())
		procfs_processes(&pids);
	vec_each(pid, &pids)
		if (add_process(snapshot, *pid, 0, err) < 0)
			return -1;
	return 0;
}

char *task_snapshot_ids(const struct task_snapshot *snapshot, size_t first, unsigned int role)
{
	struct buf line = {0};

	for (size_t i = first; i < snapshot->len; i++)
		if (snapshot->at[i].role & role)
			buf_printf(&line, line.len ? " %d" : "%d", snapshot->at[i].tid);
	return buf_detach(&line);
}

void task_snapshot_release(struct task_snapshot *snapshot)
{
	vec_free(snapshot);
	vec_each(local, &snapshot->locals)
		free(local->cgroup);
	vec_free(&snapshot->locals);
	map_release(&snapshot->seen);
}
