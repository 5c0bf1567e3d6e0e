/* Follows each task's name, process and role through forks, execs, renames and exits. */
#pragma once

#include "base/dict.h"
#include "event/names.h"
#include "model/calls.h"

/* A task runs on for a little after its exit record, so this many exits must follow it first. */
#define GRAVEYARD_SIZE 4096

/* The traced kernel's value, which is the same on every architecture. */
#define KERNEL_CLONE_THREAD 0x10000

struct tasks {
	/* If `watcher` is set, this is called for each new task. */
	void (*on_birth)(void *watcher, const struct task *parent, int child, bool is_thread);
	void *watcher;
	/* If `exec_watcher` is set, this is called just before a thread takes its leader's id. */
	void (*on_swap)(void *watcher, const struct task *heir, int new_tid);
	void *exec_watcher;
	uint64_t thread_execs; /* traced threads that have taken their leader's id */
	size_t slots;	       /* how many each task has */
	struct calls *calls;
	const struct name_source *source;
	struct map by_id;
	uint16_t instance; /* of the record in hand: each has its own calls, and so its own tasks */
	struct task *recent;
	int graveyard[GRAVEYARD_SIZE];
	uint64_t deaths;
	uint64_t event_gaps; /* losses of task records, after which names and roles may be stale */
	struct dict cgroups; /* the paths that tasks have had */
	const char *traced_cgroup; /* NULL, or the path that decides ROLE_TRACED */
	uint64_t joins;		   /* how often a task has entered that from outside */
};

struct task *tasks_look_up(struct tasks *tasks, int tid, int cpu);

/* Never NULL. `cpu` tells the idle tasks apart, which all have id 0. */
static inline struct task *tasks_get(struct tasks *tasks, int tid, int cpu)
{
	struct task *task = tasks->recent;

	if (tid && task && task->tid == tid && task->named && task->event_gaps == tasks->event_gaps)
		return task;
	return tasks_look_up(tasks, tid, cpu);
}

static inline void tasks_set_instance(struct tasks *tasks, const struct instance *instance)
{
	if (!instance || instance->number == tasks->instance)
		return;
	tasks->instance = instance->number;
	tasks->recent = NULL;
}

/* NULL for a task that has not been seen. */
struct task *tasks_find(const struct tasks *tasks, int tid);
/*
 * Gives a thread that execs its leader's id, name and birth. Its calls and slots stay with it, and
 * the leader's calls are cut. False if they are not two threads.
 */
bool tasks_swap_ids(struct tasks *tasks, struct task *heir, struct task *leader);
void tasks_release(struct tasks *tasks);

/* What a record does to the tasks; `current` is the task that wrote it. */
typedef void task_rule(struct tasks *tasks, struct task *current, const struct payload *payload);
/* NULL for a format that says nothing about them. */
task_rule *task_rule_for(const struct format *format);
