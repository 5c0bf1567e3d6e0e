#include "model/tasks.h"

#include "model/cgroups.h"

static void set_comm(struct task *task, const char *comm, size_t len)
{
	memset(task->comm, 0, sizeof(task->comm));
	memcpy(task->comm, comm, MIN(len, sizeof(task->comm) - 1));
}

static void guess_comm(const struct tasks *tasks, struct task *task)
{
	const struct name_source *source = tasks->source;
	const char *comm = !task->tid	  ? "<idle>"
			   : source->comm ? source->comm(source->symbols.context, task->tid)
					  : NULL;

	task->event_gaps = tasks->event_gaps;
	if (!comm && task->named)
		return;
	task->named = comm != NULL;
	comm = comm ?: "<...>";
	set_comm(task, comm, strlen(comm));
}

static uint64_t key_of(const struct tasks *tasks, int tid, int cpu)
{
	return (uint64_t)tasks->instance << 48 | (tid ? (uint32_t)tid : (uint64_t)(cpu + 1) << 32);
}

static struct task *find_or_add(struct tasks *tasks, int tid, int cpu)
{
	uint64_t key = key_of(tasks, tid, cpu);
	struct task *task = map_get(&tasks->by_id, key);

	if (!task) {
		task = mem_zalloc(sizeof(*task) + tasks->slots * sizeof(struct slot));
		task->slots = (struct slot *)(task + 1);
		task->tid = tid;
		map_put(&tasks->by_id, key, task);
	}
	return task;
}

struct task *tasks_look_up(struct tasks *tasks, int tid, int cpu)
{
	if (!tid || !tasks->recent || tasks->recent->tid != tid)
		tasks->recent = find_or_add(tasks, tid, cpu);
	if (!tasks->recent->named || tasks->recent->event_gaps != tasks->event_gaps)
		guess_comm(tasks, tasks->recent);
	return tasks->recent;
}

struct task *tasks_find(const struct tasks *tasks, int tid)
{
	return tid ? map_get(&tasks->by_id, key_of(tasks, tid, 0)) : NULL;
}

static void free_task(const struct tasks *tasks, struct task *task)
{
	for (size_t level = 0; level < ARRAY_SIZE(task->early); level++)
		free(task->early[level].stack);
	for (size_t i = 0; i < tasks->slots; i++) {
		free(task->slots[i].task);
		free(task->slots[i].calls);
	}
	call_list_release(&task->calls, task->open);
	call_list_release(&task->held, task->held.len);
	vec_free(&task->program_frames);
	free(task);
}

void tasks_release(struct tasks *tasks)
{
	map_each(slot, &tasks->by_id)
		free_task(tasks, slot->value);
	map_release(&tasks->by_id);
	dict_release(&tasks->cgroups);
}

static void name_from(const struct tasks *tasks, struct task *task, const struct payload *payload,
		      const char *name)
{
	const struct field *field = format_field(payload->format, name);
	size_t len;

	if (!field)
		return;
	const char *comm = payload_bytes(payload, field, &len);

	set_comm(task, comm, len);
	task->named = true;
	task->event_gaps = tasks->event_gaps;
}

static void on_found(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	current->pid = (int)payload_named(payload, "pid");
	current->role = (unsigned int)payload_named(payload, "role");
	name_from(tasks, current, payload, "comm");
}

static void on_new(struct tasks *tasks, struct task *parent, const struct payload *payload)
{
	struct task *child = find_or_add(tasks, (int)payload_named(payload, "pid"), 0);
	bool is_thread = payload_named(payload, "clone_flags") & KERNEL_CLONE_THREAD;
	unsigned int role = parent->role;

	if (tasks->watcher)
		tasks->on_birth(tasks->watcher, parent, child->tid, is_thread);
	/* Born as the run started: /proc has told of it already, and perhaps not of its parent. */
	if (child->role && !child->death && !child->birth && !tasks->event_gaps)
		return;
	/* The id may be that of a task that has died. */
	calls_cut(tasks->calls, child);
	for (size_t i = 0; i < tasks->slots; i++)
		mem_release(&child->slots[i].task);
	child->birth = *tasks->calls->record;
	child->is_gone = false;
	child->death = 0;
	child->too_deep = 0;
	child->losses = tasks->calls->losses;
	child->pid = is_thread ? parent->pid : child->tid;
	child->role = role_of_child(role, is_thread);
	cgroups_inherit(tasks, child, parent, payload_named(payload, "clone_flags"));
	name_from(tasks, child, payload, "comm");
}

static void on_rename(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	/* Some kernels leave out the id; a task nearly always renames itself. */
	int tid = (int)payload_named(payload, "pid");
	struct task *task = tid ? find_or_add(tasks, tid, 0) : current;

	/* An exec renames the task once the old program is gone, well before its own record. */
	task->role &= ~(unsigned int)ROLE_BEFORE_EXEC;
	name_from(tasks, task, payload, "newcomm");
}

static void bury(struct tasks *tasks, struct task *task)
{
	int *grave = &tasks->graveyard[++tasks->deaths % GRAVEYARD_SIZE];
	struct task *oldest = map_get(&tasks->by_id, (uint32_t)*grave);

	if (oldest && oldest != task && oldest->death &&
	    oldest->death + GRAVEYARD_SIZE == tasks->deaths) {
		calls_cut(tasks->calls, oldest);
		map_remove(&tasks->by_id, (uint32_t)oldest->tid);
		tasks->recent = NULL;
		free_task(tasks, oldest);
	}
	*grave = task->tid;
	task->death = tasks->deaths;
}

static void take_identity(struct tasks *tasks, struct task *task, const struct task *from)
{
	task->tid = from->tid;
	task->ns_tid = from->ns_tid;
	task->birth = from->birth;
	task->named = from->named;
	task->event_gaps = from->event_gaps;
	memcpy(task->comm, from->comm, sizeof(task->comm));
	map_put(&tasks->by_id, key_of(tasks, task->tid, 0), task);
}

bool tasks_swap_ids(struct tasks *tasks, struct task *heir, struct task *leader)
{
	if (heir == leader || !heir->tid || !leader->tid)
		return false;
	calls_cut(tasks->calls, leader);
	if (tasks->exec_watcher)
		tasks->on_swap(tasks->exec_watcher, heir, leader->tid);
	const struct task thread = *heir;

	take_identity(tasks, heir, leader);
	take_identity(tasks, leader, &thread);
	heir->pid = leader->pid = heir->tid;
	heir->death = 0;
	tasks->recent = NULL;
	bury(tasks, leader);
	return true;
}

static void on_exec(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	struct task *before = map_get(&tasks->by_id, (uint32_t)payload_named(payload, "old_pid"));

	tasks->thread_execs += before && before != current && before->role & ROLE_TRACED;
	current->pid = current->tid;
	current->death = 0;
	current->is_gone = false;
	/* A model that pairs no calls has not swapped the two, and needs only the role. */
	if (before && before != current && !before->death) {
		current->role = before->role;
		bury(tasks, before);
	}
}

static void on_exit_record(struct tasks *tasks, struct task *current, const struct payload *payload)
{
	name_from(tasks, current, payload, "comm");
	bury(tasks, current);
}

task_rule *task_rule_for(const struct format *format)
{
	static const struct {
		const char *system, *name;
		task_rule *rule;
	} rules[] = {
		{OWN_SYSTEM, "task", on_found},
		{"task", "task_newtask", on_new},
		{"task", "task_rename", on_rename},
		{"sched", "sched_process_exec", on_exec},
		{"sched", "sched_process_exit", on_exit_record},
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (str_eq(format->name, rules[i].name) && str_eq(format->system, rules[i].system))
			return rules[i].rule;
	return cgroup_rule_for(format);
}
