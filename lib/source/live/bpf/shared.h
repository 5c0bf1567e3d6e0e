/* What the BPF program and kft both see. */
#pragma once

#include "syscall/fetch.h"

#define MAX_BPF_CPUS 8192
#define MAX_SEEDS 65536

/* What a task is to the program. */
enum {
	FOLLOW_TASK = 1 << 0,
	FOLLOW_THREADS = 1 << 1,
	FOLLOW_CHILDREN = 1 << 2,
	FOLLOW_FROM_EXEC = 1 << 3,
	FOLLOW_ALL = FOLLOW_TASK | FOLLOW_THREADS | FOLLOW_CHILDREN,
};

/* The program's only global variable, which kft maps. */
struct control {
	__u32 on;
	__u32 others;	  /* the role of a task that kft has not named */
	__u32 wake_bytes; /* a CPU wakes kft each time that it has written this much */
	__u16 only_failures;
	__u16 some_cpus;
	__u64 least_duration;
	__u64 lost; /* calls */
	__u8 cpus[MAX_BPF_CPUS];
	struct syscall_rule rules[2 * SYSCALL_NUMBERS];
};

/* Before each record in the ring. */
struct ring_head {
	__u64 ts;
	__u64 lost; /* so far */
	__u32 cpu;
	__u32 unused;
};
