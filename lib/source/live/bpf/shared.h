/* Definitions shared by the BPF program and user space. */
#pragma once

#include "syscall/fetch.h"

#define MAX_BPF_CPUS 8192
#define CGROUP_PATH_SIZE 1024 /* as much as the kernel's tracepoints have */
#define MAX_SEEDS 65536
#define PID_MAX_LIMIT (1 << 22)

/* A task's role: which of the task and its descendants to trace. */
enum {
	FOLLOW_TASK = 1 << 0,
	FOLLOW_THREADS = 1 << 1,
	FOLLOW_CHILDREN = 1 << 2,
	FOLLOW_FROM_EXEC = 1 << 3,
	FOLLOW_ALL = FOLLOW_TASK | FOLLOW_THREADS | FOLLOW_CHILDREN,
};

struct traced_cgroup {
	__u64 id; /* if not 0, only tasks within this cgroup are traced */
	char path[CGROUP_PATH_SIZE];
	char made_path[CGROUP_PATH_SIZE]; /* scratch, under the kernel's cgroup_mutex */
};

/* The program's only global variable. User space mmaps it. */
struct control {
	/*
	 * A bit for each process id, which is clear only if no thread of the process has a role.
	 * It is first because an offset would cost every system call two more instructions.
	 */
	__u64 watched[PID_MAX_LIMIT / 64];
	__u32 on;
	__u32 is_ending;       /* find_call() is to report the held calls too */
	__u32 may_have_missed; /* a traced task has run where the kernel may skip the programs */
	__u32 others;	       /* the role of a task that has no seed */
	__u32 wake_bytes;      /* each CPU wakes kft after writing this many bytes */
	__u32 repeats_paths;
	__u16 only_failures;
	__u16 some_cpus;
	__u64 least_duration;
	__u64 lost; /* the number of lost calls */
	struct traced_cgroup cgroup;
	__u8 cpus[MAX_BPF_CPUS];
	struct syscall_rule rules[2 * SYSCALL_NUMBERS];
};

#define WATCHED_WORD(control, pid) ((control)->watched[(__u32)(pid) % PID_MAX_LIMIT / 64])
#define WATCHED_BIT(pid) ((__u32)(pid) % 64)

/* Precedes each record in the ring buffer. */
struct ring_head {
	__u64 ts;
	__u64 lost; /* control.lost at this time */
	__u32 cpu;
	__u32 unused;
};
