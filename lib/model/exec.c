#include "model/exec.h"

/* The process's one live thread that is in a call; NULL if it has none, or several. */
static struct task *find_survivor(const struct tasks *tasks, const struct task *leader)
{
	struct task *survivor = NULL, *task;

	TAILQ_FOREACH(task, &tasks->calls->open, in_calls)
	{
		if (task->pid != leader->tid || task->death)
			continue;
		if (survivor)
			return NULL;
		survivor = task;
	}
	return survivor;
}

static bool continues_calls(const struct task *task, const struct exec_clue *clue)
{
	const struct call *innermost = task->open ? calls_innermost(task) : NULL;
	int depth = clue->depth + (int)task->program_frames.len;

	if (clue->kind == CLUE_ENTER)
		return depth == (innermost ? innermost->depth + 1 : 0);
	return innermost && innermost->depth == depth && innermost->func == clue->func;
}

/* The leader runs on for a little after its exit record, and may write records of its own. */
static struct task *find_heir(const struct tasks *tasks, const struct task *leader,
			      const struct exec_clue *clue)
{
	if (leader->is_gone || clue->kind == CLUE_RENAME)
		return find_survivor(tasks, leader);
	if ((clue->kind != CLUE_ENTER && clue->kind != CLUE_LEAVE) ||
	    (leader->open && leader->losses != tasks->calls->losses))
		return NULL;
	bool fits_leader = continues_calls(leader, clue);

	if (fits_leader && (!leader->open || leader->last.cpu == clue->cpu))
		return NULL;
	struct task *survivor = find_survivor(tasks, leader);

	return survivor && continues_calls(survivor, clue) &&
			       (!fits_leader || survivor->last.cpu == clue->cpu)
		       ? survivor
		       : NULL;
}

struct task *exec_find_writer(struct tasks *tasks, struct task *task, const struct exec_clue *clue)
{
	if (clue->kind == CLUE_LAST_SWITCH && !task->is_gone) {
		struct task *leader = task->death ? NULL : tasks_find(tasks, task->pid);

		/* Under a live thread's id, this is the leader's, which has just lost its own. */
		if (leader && leader->death && !leader->is_gone && !tasks->event_gaps &&
		    tasks_swap_ids(tasks, task, leader))
			task = leader;
		task->is_gone = task->death;
		return task;
	}
	struct task *heir = clue->kind == CLUE_EXEC ? tasks_find(tasks, clue->old_tid)
			    : task->death && task->tid == task->pid ? find_heir(tasks, task, clue)
								    : NULL;

	return heir && !heir->death && tasks_swap_ids(tasks, heir, task) ? heir : task;
}
