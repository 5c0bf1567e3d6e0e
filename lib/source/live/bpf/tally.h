/* Definitions shared by the BPF program that tallies, and user space. */
#pragma once

#include "format/role.h"
#include "source/live/bpf/shared.h"

#define TALLY_SLOTS 2048 /* for each CPU */
#define MAX_SITES 1024
/* A run with no keys, no interval and few sites has plain counters. CPUs beyond the rows share
 * them. */
#define COUNTED_SITES 32
#define COUNTER_ROWS 512
#define CELL_BITS 12
/* An open call is in one of the WAYS places of the set that its key hashes to. */
#define OPEN_SET_BITS 11
#define OPEN_WAYS 8
#define OPEN_CALLS (OPEN_WAYS << OPEN_SET_BITS)
/* The key of a call that will never return. User space frees its place. */
#define ABANDONED 1

/* Each hook gets a copy of a program, with its own values in place of these numbers. */
enum placeholder {
	HOOK_SITE = 0x6b667400,
	HOOK_RESULT,
	HOOK_SUBJECT,	      /* 0, or 1 plus the offset of the task that an event is about */
	HOOK_SUBJECT_IS_TASK, /* it is a pointer there, and not an id */
};

#define SUBJECT_IS_WORK (1 << 16) /* added to HOOK_SUBJECT; see event/subject.h */

/* These are constants to the verifier, which removes the code that they rule out. */
struct tally_config {
	__u64 interval;	   /* or 0 */
	__u64 slower_than; /* for the programs of --slower-than */
	__u64 wake_bytes;
	__u64 role_mask, wanted_role;
	__u32 cpu_mask;
	__u8 only_traced, by_cgroup;
	__u8 by_comm, by_pid, by_tid, by_cpu;
	__u8 by_site_alone; /* it uses the counters */
};

/* What a run does not key by is 0. */
union tally_key {
	struct {
		__u64 period; /* the number of the interval */
		__u16 site;
		__u16 cell; /* of the duration */
		__u32 cpu;
		__s32 pid, tid;
		__u64 comm[2];
	};
	__u64 words[5];
};

/* The slots are a cache. When another key needs one, its tally goes to the ring buffer. */
struct tally_slot {
	__u64 is_locked;
	union tally_key key;
	__u64 count, sum, min, max;
};

/* The entry or exit of a call that is delivered. */
struct call_edge {
	__u64 ts;
	__u64 task, frame; /* these two only tell calls apart */
	__s32 tid;
	__u32 cpu;
	__u16 site;
	__u8 flags; /* as in common_flags */
	__u8 is_exit, is_root;
};

/* Set in `began` once the call's entry has been delivered. */
#define ENTRY_SENT (1ULL << 63)

struct pending_call {
	__u64 began; /* 0 unless the rest is valid. Whoever clears it has ended the call. */
	struct call_edge entry;
	__s32 pid;
	__u64 comm[2];
};

/* The program's only global variable. User space mmaps it. */
struct tally_control {
	__u32 on;
	__u64 lost, excess_calls;
	__u8 roles[PID_MAX_LIMIT]; /* by tid; near the start, which saves an instruction */
	struct traced_cgroup cgroup;
	/* For look_up(). */
	char symbol[128];
	__u64 symbol_address;
	__s32 symbol_value;
	__u32 sees_interrupts; /* the kernel has described its preempt count */
	__u16 syscall_sites[2]
			   [SYSCALL_NUMBERS]; /* at the entry and the exit: a site plus 1, or 0 */
	__u64 counters[COUNTER_ROWS][COUNTED_SITES] __attribute__((aligned(64)));
	__u64 edges[1 << CELL_BITS];	/* cell N has the durations from edges[N] up */
	__u64 pending_keys[OPEN_CALLS]; /* 0 for a free place */
	struct pending_call pending[OPEN_CALLS];
};
