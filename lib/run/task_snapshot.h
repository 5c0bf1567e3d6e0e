/* The tasks that exist as a run starts: which are traced, which are kft's, and what they are
 * called. */
#pragma once

#include "format/own.h"
#include "kernel/cgroups.h"
#include "run/ids.h"
#include "spec/spec.h"

/* What /proc shows of a task, beside its record. */
struct local_task {
	int pid;
	int tid;
	int ns_tid;
	char *cgroup; /* or NULL */
};

struct task_snapshot {
	VEC(struct own_task); /* by global id */
	struct {
		VEC(struct local_task);
	} locals; /* for the same tasks */
	struct ids ids;
	bool takes_cgroups;
	const struct cgroup_tree *cgroup; /* if it has a path, its tasks are traced */
	struct map seen;		  /* local ids */
};

/* Adds one thread of process `pid`, unless it is there already. Both ids are local. */
int task_snapshot_add(struct task_snapshot *snapshot, int pid, int tid, unsigned int role,
		      struct error *err);
/* Adds the threads of -p, --tid and --cgroup. Threads come and go, so a second call may find more.
 */
int task_snapshot_add_target(struct task_snapshot *snapshot, const struct target *target,
			     struct error *err);
/* Adds every other task, for its name. */
int task_snapshot_add_rest(struct task_snapshot *snapshot, struct error *err);
/* The global ids of the tasks from number `first` on that have the role, as one line to free. */
char *task_snapshot_ids(const struct task_snapshot *snapshot, size_t first, unsigned int role);
void task_snapshot_release(struct task_snapshot *snapshot);
