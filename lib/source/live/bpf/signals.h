/*
 * Finds who sent a signal, and how a process ended. Only the moment of sending shows the sender: a
 * siginfo has no name and an id from the receiver's namespace, and a fatal signal has no siginfo.
 */
#pragma once

#include "source/live/bpf/kernel.h"
#include "source/live/bpf/shared.h"

#define MAX_ORIGINS 16384
#define SIGNAL_GROUP_EXIT 4
/* These stand in place of a siginfo pointer: for the current task, and for the kernel. */
#define SEND_SIG_NOINFO 0
#define SEND_SIG_PRIV 1
#define STATUS_SIGNAL_MASK 0x7f
#define STATUS_CORE 0x80

enum {
	SIGILL = 4,
	SIGTRAP,
	SIGBUS = 7,
	SIGFPE,
	SIGKILL,
	SIGSEGV = 11,
	SIGPIPE = 13,
	SIGXFSZ = 25,
	SIGRTMIN = 32
};
enum {
	SI_TKILL = -6,
	SI_QUEUE = -1,
	SI_USER,
	SI_KERNEL = 0x80
};
enum {
	TRACE_SIGNAL_DELIVERED,
	TRACE_SIGNAL_LOSE_INFO = 4
};

struct signal_message {
	struct ring_head head;
	struct signal_record record;
};

/* The value of `from` for the latest signal of its number, whoever sent it. */
#define FROM_ANYONE (-1)

struct origin_key {
	__s32 pid;
	__u32 birth; /* tells the process from an earlier one with its id */
	__s32 sig;   /* 0 marks a process whose end has been reported */
	__s32 from;  /* si_pid, since real-time signals from several senders can queue up */
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_ORIGINS);
	__type(key, struct origin_key);
	__type(value, struct signal_origin);
} origins SEC(".maps");

static __always_inline int is_queued(int result)
{
	return result == TRACE_SIGNAL_DELIVERED || result == TRACE_SIGNAL_LOSE_INFO;
}

/* Only the calls that send signals use these codes with a siginfo, so no interrupt does. */
static __always_inline int is_from_call(int code)
{
	return code == SI_USER || code == SI_TKILL || code == SI_QUEUE;
}

static __always_inline struct origin_key key_of(const struct task_struct *task, int sig, int from)
{
	const struct task_struct *leader = MEMBER(task, group_leader);

	return (struct origin_key){MEMBER(task, tgid), (__u32)MEMBER(leader, start_time), sig,
				   from};
}

/* The kernel raises these for a failed write as if the writer had sent them to itself. */
static __always_inline int is_from_write(const struct task_struct *target,
					 const struct task_struct *current, int sig)
{
	return (sig == SIGPIPE || sig == SIGXFSZ) && target->pid == MEMBER(current, pid);
}

static __always_inline void note_sender(const struct task_struct *target, int sig, __u64 address)
{
	const struct task_struct *current = CURRENT_TASK;
	const struct kernel_siginfo *info = (const void *)address;
	struct signal_origin origin = {.sig = sig, .code = SI_KERNEL};
	struct origin_key key = key_of(target, sig, FROM_ANYONE);

	if (address > SEND_SIG_PRIV)
		origin.code = BPF_CORE_READ(info, si_code);
	else if (address == SEND_SIG_NOINFO && !(MEMBER(current, flags) & PF_KTHREAD) &&
		 !is_from_write(target, current, sig))
		origin.code = SI_USER;
	if (is_from_call(origin.code)) {
		origin.sender = MEMBER(current, tgid);
		BPF_CORE_READ_STR_INTO(&origin.sender_comm, current, group_leader, comm);
	}
	bpf_map_update_elem(&origins, &key, &origin, BPF_ANY);
	if (!origin.sender || sig < SIGRTMIN)
		return;
	/* Without a siginfo this is a guess, which finds no match in another PID namespace. */
	key.from = address ? BPF_CORE_READ(info, _sifields._kill._pid) : origin.sender;
	bpf_map_update_elem(&origins, &key, &origin, BPF_ANY);
}

static __always_inline void describe_signal(struct signal_record *record,
					    const struct task_struct *task, int sig, __u64 address)
{
	const struct kernel_siginfo *info = (const void *)address;
	const int code = BPF_CORE_READ(info, si_code);
	struct origin_key key =
		key_of(task, sig,
		       sig < SIGRTMIN ? FROM_ANYONE : BPF_CORE_READ(info, _sifields._kill._pid));
	const struct signal_origin *origin =
		is_from_call(code) ? bpf_map_lookup_elem(&origins, &key) : NULL;

	record->origin = origin ? *origin
				: (struct signal_origin){
					  sig, code,
					  is_from_call(code) ? SENDER_UNKNOWN : SENDER_KERNEL, ""};
	if (code > 0 && code < SI_KERNEL &&
	    (sig == SIGILL || sig == SIGTRAP || sig == SIGBUS || sig == SIGFPE || sig == SIGSEGV))
		record->addr = (__u64)BPF_CORE_READ(info, _sifields._sigfault._addr);
}

/*
 * Returns true for one exiting thread of each process: the last or, if not all are followed, the
 * first to know the status. The status is the one that wait() gives.
 */
static __always_inline int describe_end(struct signal_record *record,
					const struct task_struct *task, int sees_all_threads)
{
	const struct signal_struct *signal = MEMBER(task, signal);
	const struct task_struct *leader = MEMBER(task, group_leader);
	const int ends_together = (MEMBER(signal, flags) & SIGNAL_GROUP_EXIT) != 0;
	struct origin_key key = key_of(task, 0, 0);

	/* Linux 6.1 does not extend the sign of a map's error. */
	if ((MEMBER(signal, live.counter) && (sees_all_threads || !ends_together)) ||
	    (int)bpf_map_update_elem(&origins, &key, &record->origin, BPF_NOEXIST) == -EEXIST)
		return 0;
	const __u32 status = (__u32)(ends_together ? MEMBER(signal, group_exit_code)
						   : MEMBER(leader, exit_code));

	record->exit_code = status >> 8 & 0xff;
	record->core_dumped = (status & STATUS_CORE) != 0;
	BPF_CORE_READ_STR_INTO(&record->comm, task, group_leader, comm);
	key.sig = (__s32)(status & STATUS_SIGNAL_MASK);
	key.from = FROM_ANYONE;
	if (!key.sig)
		return 1;
	const struct signal_origin *origin = bpf_map_lookup_elem(&origins, &key);

	record->origin = origin ? *origin : (struct signal_origin){key.sig, 0, SENDER_UNKNOWN, ""};
	return 1;
}
