#include "stage/which_tasks.h"

#include "base/pattern.h"
#include "base/suggest.h"
#include "stage/target.h"

#define LISTED_CPUS 16

struct asked_id {
	bool is_process;
	bool seen;
};

struct seen_cpu {
	bool wanted;
};

struct seen_comm {
	char text[16];
	bool wanted;
};

/* How much of what a task starts is wanted. */
enum share {
	SHARE_NOTHING,
	SHARE_PROCESSES,
	SHARE_ALL
};

/* The id may be a thread's, and in a file that does not say whose, it is all there is to go by. */
static enum share share_of(struct which_tasks *which, int tid, int pid)
{
	struct asked_id *thread = map_get(&which->ids, (uint64_t)tid);
	struct asked_id *process = pid != tid ? map_get(&which->ids, (uint64_t)pid) : thread;
	bool by_process = process && process->is_process;

	if (thread)
		thread->seen = true;
	if (by_process)
		process->seen = true;
	if (by_process || (thread && thread->is_process) || map_get(&which->heirs, (uint64_t)tid))
		return SHARE_ALL;
	return thread ? SHARE_PROCESSES : SHARE_NOTHING;
}

/* The id may have been another task's before. */
static void inherit(struct which_tasks *which, const struct task *parent, int child, bool is_thread)
{
	if (share_of(which, parent->tid, parent->pid) >= (is_thread ? SHARE_ALL : SHARE_PROCESSES))
		map_put(&which->heirs, (uint64_t)child, which);
	else if (map_get(&which->heirs, (uint64_t)child))
		map_remove(&which->heirs, (uint64_t)child);
}

static void on_birth(struct birth_watcher *watcher, const struct task *parent, int child,
		     bool is_thread)
{
	struct which_tasks *which = (struct which_tasks *)watcher;

	which->knows_threads = true;
	inherit(which, parent, child, is_thread);
}

/* Other tools have no records of tasks but the events that their user happened to ask for. */
static void watch_forks(struct which_tasks *which, const struct event *event)
{
	const struct payload *payload = &event->payload;
	const struct format *format = payload->format;

	if (str_eq(format->name, "task_newtask"))
		on_birth(&which->watcher, event->task,
			 (int)payload_number(payload, format_field(format, "pid")),
			 payload_number(payload, format_field(format, "clone_flags")) &
				 KERNEL_CLONE_THREAD);
	else if (!which->knows_threads && str_eq(format->name, "sched_process_fork"))
		inherit(which, event->task,
			(int)payload_number(payload, format_field(format, "child_pid")), false);
}

static void ask_for(struct which_tasks *which, const struct ints *ids, bool is_process)
{
	vec_each(id, ids) {
		struct asked_id *asked =
			map_get(&which->ids, (uint64_t)*id) ?: mem_zalloc(sizeof(*asked));

		asked->is_process |= is_process;
		map_put(&which->ids, (uint64_t)*id, asked);
	}
}

void which_tasks_init(struct which_tasks *which, const struct query *query, struct tasks *tasks)
{
	*which = (struct which_tasks){.watcher = {on_birth}, .query = query, .tasks = tasks};
	ask_for(which, &query->pids, true);
	ask_for(which, &query->tids, false);
	tasks->watcher = which->ids.len ? &which->watcher : NULL;
}

void which_tasks_release(struct which_tasks *which)
{
	which->tasks->watcher = NULL;
	map_release_values(&which->ids);
	map_release(&which->heirs);
	map_release_values(&which->cpus);
	map_release_values(&which->comms);
	strings_release(&which->matched_comms);
}

static bool has_id(struct which_tasks *which, const struct event *event)
{
	bool own = share_of(which, event->task->tid, event->task->pid);

	if (event->kind != EVENT_PLAIN || !event->payload.format)
		return own;
	watch_forks(which, event);
	int tid = target_other_task(event);
	const struct task *other = tid ? tasks_find(which->tasks, tid) : NULL;

	return (tid && share_of(which, tid, other ? other->pid : 0)) || own;
}

static bool has_cpu(struct which_tasks *which, int cpu)
{
	struct seen_cpu *seen = map_get(&which->cpus, (uint64_t)cpu);

	if (!seen) {
		seen = mem_zalloc(sizeof(*seen));
		seen->wanted = ints_has(&which->query->cpus, cpu);
		map_put(&which->cpus, (uint64_t)cpu, seen);
	}
	return seen->wanted;
}

static bool has_comm(struct which_tasks *which, const char *comm)
{
	uint64_t key = hash_bytes(comm, strlen(comm));
	struct seen_comm *seen = map_get(&which->comms, key);

	if (seen)
		return seen->wanted;
	seen = mem_zalloc(sizeof(*seen));
	memcpy(seen->text, comm, sizeof(seen->text));
	map_put(&which->comms, key, seen);
	vec_each(asked, &which->query->comms) {
		/* The kernel cuts a longer name short. */
		if (strncmp(*asked, comm, sizeof(seen->text) - 1) != 0 &&
		    !glob_matches(*asked, comm))
			continue;
		seen->wanted = true;
		if (!strings_has(&which->matched_comms, *asked))
			strings_add(&which->matched_comms, *asked);
	}
	return seen->wanted;
}

/* Each is asked whatever the others say, so that it learns what the recording has. */
bool which_tasks_has(struct which_tasks *which, const struct event *event)
{
	bool id = !which->ids.len || has_id(which, event);
	bool cpu = !which->query->cpus.len || has_cpu(which, event->at.cpu);
	bool comm = !which->query->comms.len || has_comm(which, event->task->comm);

	return id && cpu && comm;
}

bool which_tasks_has_anywhere(struct which_tasks *which, const struct event *event)
{
	return (!which->ids.len || has_id(which, event)) &&
	       (!which->query->comms.len || has_comm(which, event->task->comm));
}

static void explain_id(const struct which_tasks *which, int id, bool is_process, struct error *err)
{
	const struct task *below = NULL, *above = NULL;

	error_fill(err, ESRCH, STATUS_FAILURE, "the recording has no event of %s %d",
		   is_process ? "process" : "thread", id);
	map_each(slot, &which->tasks->by_id) {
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
	error_add_hint(err,
		       "a recording has the host's ids, not a container's; --comm takes a name");
}

static void explain_cpu(const struct which_tasks *which, int missing, struct error *err)
{
	AUTO(buf) struct buf list = {0};
	size_t listed = 0;

	error_fill(err, ENOENT, STATUS_FAILURE, "the recording has no event on CPU %d", missing);
	for (int cpu = 0; cpu <= INT16_MAX && listed < LISTED_CPUS; cpu++)
		if (map_get(&which->cpus, (uint64_t)cpu))
			buf_printf(&list, "%s%d", listed++ ? "," : "", cpu);
	error_add_hint(err, "its events are on %s%s", listed ? buf_str(&list) : "none",
		       listed < which->cpus.len ? " and more" : "");
}

static void explain_comm(const struct which_tasks *which, const char *comm, struct error *err)
{
	struct suggest near = {.typed = comm};

	error_fill(err, ENOENT, STATUS_FAILURE, "no task in the recording is named '%s'", comm);
	map_each(slot, &which->comms)
		suggest_offer(&near, ((const struct seen_comm *)slot->value)->text);
	if (!suggest_hint(&near, err))
		error_add_hint(err,
			       "give a name as the output shows it, or a glob such as 'kworker*'");
}

bool which_tasks_found(const struct which_tasks *which, struct error *err)
{
	bool found = true;

	map_each(slot, &which->ids) {
		const struct asked_id *asked = slot->value;

		if (!asked->seen && found && err)
			explain_id(which, (int)slot->key, asked->is_process, err);
		found &= asked->seen;
	}
	vec_each(cpu, &which->query->cpus) {
		bool seen = map_get(&which->cpus, (uint64_t)*cpu);

		if (!seen && found && err)
			explain_cpu(which, *cpu, err);
		found &= seen;
	}
	vec_each(comm, &which->query->comms) {
		bool seen = strings_has(&which->matched_comms, *comm);

		if (!seen && found && err)
			explain_comm(which, *comm, err);
		found &= seen;
	}
	return found;
}
