#include "elf/process.h"

#include <stdlib.h>

struct process *processes_find(const struct processes *all, int pid)
{
	return map_get(&all->by_pid, (uint64_t)pid);
}

static struct process *processes_get(struct processes *all, int pid)
{
	struct process *process = processes_find(all, pid);

	if (!process) {
		process = mem_zalloc(sizeof(*process));
		process->pid = pid;
		map_put(&all->by_pid, (uint64_t)pid, process);
	}
	return process;
}

static void clear(struct process *process)
{
	map_release(&process->threads);
	space_release(&process->space);
	jit_free(process->jit);
	process->jit = NULL;
}

void processes_task(struct processes *all, int pid, int tid, int parent)
{
	struct process *process = processes_get(all, pid);

	if (pid == tid) {
		const struct process *from = parent ? processes_find(all, parent) : NULL;

		clear(process);
		process->is_known = !parent || (from && from->is_known);
		process->space = from ? space_share(from->space) : NULL;
	}
	map_put(&process->threads, (uint64_t)tid, process);
	process->exit_number = 0;
}

void processes_exit(struct processes *all, int pid, int tid)
{
	struct process *process = processes_find(all, pid);

	if (!process)
		return;
	map_remove(&process->threads, (uint64_t)tid);
	if (process->threads.len || process->exit_number)
		return;
	process->exit_number = ++all->exit_count;
	int *slot = &all->exited[all->exit_count % MAX_EXITED];
	struct process *old = processes_find(all, *slot);

	/* Its id may have gone to another since. */
	if (old && old->exit_number && old->exit_number + MAX_EXITED == all->exit_count) {
		map_remove(&all->by_pid, (uint64_t)old->pid);
		clear(old);
		free(old);
	}
	*slot = pid;
}

void processes_release(struct processes *all)
{
	map_each(slot, &all->by_pid)
		clear(slot->value);
	map_release_values(&all->by_pid);
}
