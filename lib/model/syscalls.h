/* Pairs the records of system calls, task by task. */
#pragma once

#include "base/map.h"
#include "event/syscall.h"
#include "format/syscall_record.h"

struct model;

struct syscalls {
	struct map signatures; /* by type */
	struct map callers;    /* by tid */
	struct caller *recent;
	uint64_t count; /* of entries */
};

void syscalls_release(struct syscalls *syscalls);

/* Takes a record for which is_syscall_record() holds, and gives the model's sink its events. */
void syscalls_take(struct model *model, const struct event *event);
/* Takes a record of tasks, after it has changed them. */
void syscalls_follow(struct model *model, const struct event *event);
/* Cuts the thread's call, if it is in one. The event has the name `comm`. */
void syscalls_cut(struct model *model, int tid, const char *comm);
/* Cuts the calls that are still open. */
void syscalls_end(struct model *model);
/* The call that the thread is in, or NULL. */
const struct syscall *syscalls_open(const struct syscalls *syscalls, int tid);
