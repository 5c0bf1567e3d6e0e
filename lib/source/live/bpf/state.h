/* Where the program for system calls keeps each task's state, and builds its records. */
#pragma once

#include "source/live/bpf/kernel.h"
#include "source/live/bpf/shared.h"

#define MAX_RECORD 24576
#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* Per-task state. */
struct state {
	__u8 role;
	__u8 phase;
	__u8 retries; /* one bit for each fetch that hit a non-resident page */
	__u8 is_32;
	__u8 is_interpreted; /* the last exec ran a script, so the kernel changed argv */
	__u8 has_fd_path;    /* the kernel put /dev/fd/N before the last exec's path */
	__s32 nr;
	__u32 room; /* the size from FETCH_ROOM */
	__u64 began;
	__u64 args[6];
	__u64 files[FILE_SLOTS]; /* per fd slot, a hash of the file last reported */
};

struct scratch {
	__u32 len; /* of the record so far */
	__u32 arg;
	__u32 word; /* the size of the program's pointers */
	__u32 faulted;
	__u32 unwoken; /* bytes written since the last wakeup */
	__u64 left;    /* bytes of the result not yet assigned to an iovec */
	__u64 dentry, mount;
	struct ring_head head;
	__u8 record[MAX_RECORD + sizeof(struct piece) + MAX_FETCH_SIZE + 8];
};

struct control control;

/* One slot for entries and one for exits, because either program can preempt the other. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline const struct syscall_rule *rule_of(const struct state *state)
{
	__u64 index = MIN((__u32)state->nr, SYSCALL_NUMBERS - 1);

	index += state->is_32 ? SYSCALL_NUMBERS : 0;
	KEEP(index);
	return &control.rules[index % (2 * SYSCALL_NUMBERS)];
}

#ifndef BASIC_BPF

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct state);
} states SEC(".maps");

static __always_inline struct state *find_state(struct task_struct *task)
{
	return bpf_task_storage_get(&states, task, NULL, 0);
}

static __always_inline struct state *add_state(struct task_struct *task)
{
	return bpf_task_storage_get(&states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* The kernel frees it with the task. */
static __always_inline void remove_state(const struct task_struct *task)
{
	(void)task;
}

/* A global function takes a scratch or a state as a reference. */
typedef struct scratch *scratch_ref;
typedef struct state *state_ref;
#define REF(pointer) (pointer)
#define SCRATCH_OF(ref) (ref)
#define STATE_OF(ref) (ref)
#define EXIT_SCRATCH 1

#else

#define MAX_STATES (2 * MAX_SEEDS)

/* By the task's address, since an exec can change its id. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_STATES);
	__type(key, __u64);
	__type(value, struct state);
} states SEC(".maps");

/* Not on the stack, which has no room for it. */
const volatile struct state blank_state;

static __always_inline struct state *find_state(struct task_struct *task)
{
	return bpf_map_lookup_elem(&states, &task);
}

static __always_inline struct state *add_state(struct task_struct *task)
{
	bpf_map_update_elem(&states, &task, (const void *)&blank_state, BPF_NOEXIST);
	return find_state(task);
}

static __always_inline void remove_state(const struct task_struct *task)
{
	bpf_map_delete_elem(&states, &task);
}

/*
 * A reference can only be a number here, and need not say anything. These kernels never preempt the
 * programs, so it is always to the CPU's first scratch or to the current task's state. clang would
 * not pass an unused one, and the verifier wants it all the same.
 */
typedef __u64 scratch_ref;
typedef __u64 state_ref;
#define REF(pointer) ((void)(pointer), 0)
#define SCRATCH_OF(ref) (({ KEEP(ref); }), bpf_map_lookup_elem(&scratches, &(__u32){0}))
#define STATE_OF(ref) (({ KEEP(ref); }), find_state(CURRENT_TASK))
#define EXIT_SCRATCH 0

#endif
