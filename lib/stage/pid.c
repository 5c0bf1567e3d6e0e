/* -p and --tid on a recording: selects those tasks, and the tasks that descend from them. */
#include "stage/target.h"

struct asked_id {
	bool is_process;
	bool seen;
	unsigned int reuses;
};

struct pids {
	struct stage stage;
	struct map ids;	    /* those that were asked for */
	struct map heirs;   /* by tid, the tasks that descend from those */
	bool knows_threads; /* the recording tells new threads from new processes */
};

/* How much of what a task starts is wanted. */
enum share {
	SHARE_NOTHING,
	SHARE_PROCESSES,
	SHARE_ALL
};

/* The id may be a thread's, and in a file that does not say whose, it is all there is to go by. */
static enum share share_of(struct pids *pids, int tid, int pid)
{
	struct asked_id *thread = map_get(&pids->ids, (uint64_t)tid);
	struct asked_id *process = pid != tid ? map_get(&pids->ids, (uint64_t)pid) : thread;
	bool by_process = process && process->is_process;

	if (thread)
		thread->seen = true;
	if (by_process)
		process->seen = true;
	if (by_process || (thread && thread->is_process) || map_get(&pids->heirs, (uint64_t)tid))
		return SHARE_ALL;
	return thread ? SHARE_PROCESSES : SHARE_NOTHING;
}

/* The id may have been another task's before. */
static void inherit(struct pids *pids, const struct task *parent, int child, bool is_thread)
{
	enum share share = share_of(pids, parent->tid, parent->pid);

	if (is_thread ? share == SHARE_ALL
		      : share && !pids->stage.pipeline->spec->target.no_inherit)
		map_put(&pids->heirs, (uint64_t)child, pids);
	else if (map_get(&pids->heirs, (uint64_t)child))
		map_remove(&pids->heirs, (uint64_t)child);
}

static void on_birth(void *self, const struct task *parent, int child, bool is_thread)
{
	struct pids *pids = self;
	struct asked_id *asked = map_get(&pids->ids, (uint64_t)child);

	if (asked)
		asked->reuses += asked->seen;
	pids->knows_threads = true;
	inherit(self, parent, child, is_thread);
}

/* Other tools have no records of tasks but the events that their user happened to ask for. */
static void watch_forks(struct pids *pids, const struct event *event)
{
	const struct payload *payload = &event->payload;
	const struct format *format = payload->format;

	if (str_eq(format->name, "task_newtask"))
		on_birth(pids, event->task,
			 (int)payload_number(payload, format_field(format, "pid")),
			 payload_number(payload, format_field(format, "clone_flags")) &
				 KERNEL_CLONE_THREAD);
	else if (!pids->knows_threads && str_eq(format->name, "sched_process_fork"))
		inherit(pids, event->task,
			(int)payload_number(payload, format_field(format, "child_pid")), false);
}

static void ask_for(struct pids *pids, const struct ints *ids, bool is_process)
{
	vec_each(id, ids) {
		struct asked_id *asked =
			map_get(&pids->ids, (uint64_t)*id) ?: mem_zalloc(sizeof(*asked));

		asked->is_process |= is_process;
		map_put(&pids->ids, (uint64_t)*id, asked);
	}
}

static bool start(void *self)
{
	struct pids *pids = self;
	const struct target *target = &pids->stage.pipeline->spec->target;
	struct tasks *tasks = &pids->stage.pipeline->model->tasks;

	ask_for(pids, &target->pids, true);
	ask_for(pids, &target->tids, false);
	tasks->on_birth = on_birth;
	tasks->watcher = pids->ids.len ? pids : NULL;
	return pids->ids.len;
}

static bool selects(void *self, const struct event *event)
{
	struct pids *pids = self;
	bool own = share_of(pids, event->task->tid, event->task->pid);

	if (event->kind != EVENT_PLAIN || !event->payload.format)
		return own;
	watch_forks(pids, event);
	int tid = target_other_task(event);
	const struct task *other =
		tid ? tasks_find(&pids->stage.pipeline->model->tasks, tid) : NULL;

	return (tid && share_of(pids, tid, other ? other->pid : 0)) || own;
}

static int refuse(const struct pids *pids, int id, bool is_process, struct error *err)
{
	const struct task *below = NULL, *above = NULL;

	error_fill(err, ESRCH, STATUS_FAILURE, "the recording has no event of %s %d",
		   is_process ? "process" : "thread", id);
	map_each(slot, &pids->stage.pipeline->model->tasks.by_id) {
		const struct task *task = slot->value;

		if (task->tid > 0 && task->tid < id && (!below || task->tid > below->tid))
			below = task;
		if (task->tid > id && (!above || task->tid < above->tid))
			above = task;
	}
	const struct task *first = below ?: above;

	if (below && above)
		error_add_hint(err, "the nearest are %s-%d and %s-%d", below->comm, below->tid,
			       above->comm, above->tid);
	else if (first)
		error_add_hint(err, "the nearest is %s-%d", first->comm, first->tid);
	return error_hint(err,
			  "a recording has the host's ids, not a container's; --comm takes a name");
}

static int check(void *self, struct error *err)
{
	const struct pids *pids = self;

	map_each(slot, &pids->ids) {
		const struct asked_id *asked = slot->value;

		if (!asked->seen)
			return err ? refuse(pids, (int)slot->key, asked->is_process, err) : -1;
	}
	return 0;
}

static void explain(void *self)
{
	const struct pids *pids = self;

	map_each(slot, &pids->ids) {
		const struct asked_id *asked = slot->value;

		if (asked->reuses)
			pids->stage.pipeline->say(
				DIAG_NOTE,
				"%u tasks had the id %d in turn, and all are selected; --comm or --time tells them apart",
				asked->reuses + 1, (int)slot->key);
	}
}

static void release(void *self)
{
	struct pids *pids = self;

	map_release_values(&pids->ids);
	map_release(&pids->heirs);
}

const struct stage_type pid_stage = {
	.size = sizeof(struct pids),
	.only_recordings = true,
	.start = start,
	.selects = selects,
	.reason = EXCLUDED_BY_TASK,
	.check = check,
	.explain = explain,
	.release = release,
};
