/* Running tasks, as /proc shows them. Ids here are those of kft's own PID namespace. */
#pragma once

#include "base/vec.h"

#define COMM_SIZE 16

/* Whether ids here are the ones that ftrace uses. */
bool procfs_ids_are_global(void);
/* Whether this process has its own PID namespace, or a /run that is not the machine's. */
bool procfs_in_container(void);
/* False after `unshare -p` without a /proc of its own: /proc then shows another namespace. */
bool procfs_is_ours(void);

/* This process's command line, quoted for a shell. The caller frees it. */
char *procfs_own_command(void);

/* The number of threads on the machine, in all namespaces. */
uint64_t procfs_thread_count(void);
void procfs_processes(struct ints *pids);
void procfs_threads(int pid, struct ints *tids);
/* Appends the processes that any of its threads has started. */
void procfs_children(int pid, struct ints *pids);
/* The process of a thread, or -1 if there is no such thread. */
int procfs_process_of(int tid);
/* The path of its cgroup in the hierarchy of version 2, to free; or NULL. */
char *procfs_cgroup(int tid);
/* The id that a thread has in its own PID namespace, if that lies below this one; or 0. */
int procfs_inner_id(int tid);
/* The name that the kernel would put in an event. Fails if the thread is gone. */
int procfs_comm(int tid, char comm[COMM_SIZE]);
/* True if `matches` accepts a link in /proc/PID/fd. It may overwrite the link's `target`. */
typedef bool fd_matcher(const char *link, char *target, const void *context);
bool procfs_has_open(int pid, fd_matcher *matches, const void *context);

/* The process that holds flock() on the file, or 0 if none can be seen from here. */
int procfs_lock_holder(int fd);

/* Opens /proc/TID, or returns -1. The descriptor is safe against reuse of the id. */
int procfs_open(int tid);
/* Whether the thread, or with `whole_process` any thread of its process, still runs. */
bool procfs_is_alive(int handle, bool whole_process);
