/*
 * When a thread other than the leader execs, the kernel ends all the others and swaps its id with
 * the dead leader's. No record says so until the exec is nearly done, so it is inferred.
 */
#pragma once

#include "model/tasks.h"

/* What a record shows of the task that wrote it. */
struct exec_clue {
	enum {
		CLUE_NONE,
		CLUE_ENTER,
		CLUE_LEAVE,
		CLUE_LAST_SWITCH,
		CLUE_RENAME,
		CLUE_EXEC
	} kind;
	int cpu;
	int depth;     /* of a call */
	uint64_t func; /* of a call */
	int old_tid;   /* of an exec */
};

/* `task` had the record's id until now. Returns the task that wrote the record. */
struct task *exec_find_writer(struct tasks *tasks, struct task *task, const struct exec_clue *clue);
