#include "elf/process.h"

#include <stdlib.h>

static void clear(struct process *process)
{
	map_release(&process->threads);
	space_release(&process->space);
	jit_free(process->jit);
	process->jit = NULL;
}

void unwinder_task(struct unwinder *unwinder, int pid, int tid, int parent)
{
	struct process *process = process_find(unwinder, pid) ?: mem_zalloc(sizeof(*process));

	process->pid = pid;
	map_put(&unwinder->processes, (uint64_t)pid, process);
	if (pid == tid) {
		const struct process *from = parent ? process_find(unwinder, parent) : NULL;

		clear(process);
		process->is_known = !parent || (from && from->is_known);
		process->space = from ? space_share(from->space) : NULL;
	}
	map_put(&process->threads, (uint64_t)tid, process);
	process->exit_number = 0;
}

void unwinder_exec(struct unwinder *unwinder, int pid)
{
	unwinder_task(unwinder, pid, pid, 0);
}

bool unwinder_knows(const struct unwinder *unwinder, int pid)
{
	const struct process *process = process_find(unwinder, pid);

	return process && process->is_known;
}

void unwinder_exit(struct unwinder *unwinder, int pid, int tid)
{
	struct process *process = process_find(unwinder, pid);

	if (!process)
		return;
	map_remove(&process->threads, (uint64_t)tid);
	if (process->threads.len || process->exit_number)
		return;
	process->exit_number = ++unwinder->exit_count;
	int *slot = &unwinder->exited[unwinder->exit_count % MAX_EXITED];
	struct process *old = process_find(unwinder, *slot);

	/* The pid may have been reused since that exit. */
	if (old && old->exit_number && old->exit_number + MAX_EXITED == unwinder->exit_count) {
		map_remove(&unwinder->processes, (uint64_t)old->pid);
		clear(old);
		free(old);
	}
	*slot = pid;
}

void unwinder_forget(struct unwinder *unwinder)
{
	map_each(slot, &unwinder->processes)
		clear(slot->value);
	map_release_values(&unwinder->processes);
}
