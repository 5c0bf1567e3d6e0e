/*
 * The BPF program that counts and times in the kernel. It knows no view: user space
 * gives it the keys, and the edges between which durations are alike.
 */
#include "source/live/bpf/tally.h"

#include "source/live/bpf/arch.h"
#include "source/live/bpf/cgroup.h"

/* The helpers that read memory are available only to GPL programs. */
const char licence_text[] SEC("license") = "GPL";

#define ODD 0x9e3779b97f4a7c15
#define IDLE_COMM 0x3e656c64693c /* "<idle>" */
/* In the preempt count, and in common_flags. */
#define IN_HARDIRQ 0x7fff0000
#define IN_SOFTIRQ 0x100
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10

#define FOR_HOOK(placeholder)                                             \
	({                                                                \
		__u64 value;                                              \
		asm volatile("%0 = %1" : "=r"(value) : "i"(placeholder)); \
		value;                                                    \
	})

/* An x86 kernel has one or the other. */
extern const struct pcpu_hot pcpu_hot __ksym __weak;
extern const int __preempt_count __ksym __weak; /* NOLINT(bugprone-reserved-identifier) */

const volatile struct tally_config config;
struct tally_control control;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct tally_slot);
} slots SEC(".maps");

/* The verifier allows no arithmetic on a pointer, but does on its negation. */
static __always_inline __u64 number_for(const void *pointer)
{
	__u64 number = (__u64)pointer;

	asm volatile("%0 = -%0" : "+r"(number));
	return number;
}

static __always_inline void send(void *data, __u64 size, __u64 events)
{
	__u64 wakes = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) >= config.wake_bytes;

	if (bpf_ringbuf_output(&ring, data, size, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&control.lost, events);
}

/* 0 outside interrupts. */
static __always_inline __u8 context_flags(void)
{
	int count = 0;

	if (IS_ARM64)
		count = (int)((struct task_struct *)bpf_get_current_task_btf())
				->thread_info.preempt_count;
	else if (&pcpu_hot)
		count = ((const struct pcpu_hot *)bpf_this_cpu_ptr(&pcpu_hot))->preempt_count;
	else if (&__preempt_count)
		count = *(const int *)bpf_this_cpu_ptr(&__preempt_count);
	return (count & IN_HARDIRQ ? FLAG_HARDIRQ : 0) | (count & IN_SOFTIRQ ? FLAG_SOFTIRQ : 0);
}

static __always_inline __u8 *role_of(__u64 tid)
{
	KEEP(tid);
	return &control.roles[tid % PID_MAX_LIMIT];
}

static __always_inline int is_in_cgroup(const struct task_struct *task)
{
	const struct cgroup_subsys_state *level = &task->cgroups->dfl_cgrp->self;

	for (int i = 0; level && i < MAX_CGROUP_LEVELS; i++, level = level->parent)
		if (level->cgroup->kn->id == control.cgroup.id)
			return 1;
	return 0;
}

static __always_inline int wants_role(__u64 role)
{
	return (role & config.role_mask) == config.wanted_role;
}

/* The rules of stage/target.c. The bits in `ignored` are taken out of the task's role. */
static __always_inline int is_wanted(const struct task_struct *task, __u32 ignored)
{
	__u32 role = *role_of((__u32)task->pid) & ~ignored;

	if (config.by_cgroup)
		return !(role & (ROLE_KFT | ROLE_BEFORE_EXEC)) && is_in_cgroup(task);
	return wants_role(role) || (!config.only_traced && context_flags());
}

/* Likewise, for an event such as a wake-up, which one task writes about another. */
static __always_inline int is_subject_wanted(const struct task_struct *task, const char *context)
{
	__u64 subject = FOR_HOOK(HOOK_SUBJECT);
	const void *at = context + subject % SUBJECT_IS_WORK - 1;
	__u32 tid = 0;

	if (!subject)
		return 0;
	if (FOR_HOOK(HOOK_SUBJECT_IS_TASK)) {
		const struct task_struct *other = NULL;

		bpf_probe_read_kernel(&other, sizeof(void *), at);
		tid = (__u32)BPF_CORE_READ(other, pid);
	} else {
		bpf_probe_read_kernel(&tid, sizeof(tid), at);
	}
	return wants_role(*role_of(tid)) &&
	       !(subject & SUBJECT_IS_WORK &&
		 *role_of((__u32)task->pid) & (ROLE_KFT | ROLE_BEFORE_EXEC) && !context_flags());
}

static __always_inline void read_comm(__u64 *comm, const struct task_struct *task)
{
	comm[0] = task->pid ? ((const __u64 *)task->comm)[0] : IDLE_COMM;
	comm[1] = task->pid ? ((const __u64 *)task->comm)[1] : 0;
}

/* A binary search. It has no branches, so that the verifier has one path to follow. */
static __always_inline __u64 cell_of(__u64 ns)
{
	__u64 cell = 0, not_ns = ~ns;

#pragma unroll
	for (int bit = CELL_BITS - 1; bit >= 0; bit--) {
		__u64 is_past = (control.edges + (1 << bit))[cell] + not_ns;

		KEEP(is_past);
		is_past >>= 63;
		KEEP(is_past);
		cell += is_past << bit;
	}
	return cell;
}

static __always_inline struct tally_slot *slot_at(__u32 cpu, __u64 index)
{
	__u32 key = (cpu & config.cpu_mask) * TALLY_SLOTS + (__u32)index % TALLY_SLOTS;

	return bpf_map_lookup_elem(&slots, &key);
}

static __always_inline int is_same_key(const union tally_key *a, const union tally_key *b)
{
	return !((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1]) |
		 (a->words[2] ^ b->words[2]) | (a->words[3] ^ b->words[3]) |
		 (a->words[4] ^ b->words[4]));
}

/* Nothing waits for a slot's lock: its holder may be the code that this one has interrupted. */
static __always_inline void tally(const struct task_struct *task, __u64 site, __u64 cell, __u64 now,
				  __u64 ns)
{
	const __u32 cpu = bpf_get_smp_processor_id();
	struct tally_slot one = {.count = 1, .sum = ns, .min = ns, .max = ns};
	union tally_key *key = &one.key;

	key->words[0] = config.interval ? now / config.interval : 0;
	key->words[1] = site | cell << 16 | (config.by_cpu ? (__u64)cpu << 32 : 0);
	key->words[2] = (config.by_pid ? (__u32)task->tgid : 0) |
			(config.by_tid ? (__u64)(__u32)task->pid << 32 : 0);
	if (config.by_comm)
		read_comm(key->comm, task);
	/* The cells of one histogram are neighbours, so they never compete for a slot. */
	__u64 hash = (((key->comm[0] + site) * ODD + key->comm[1]) * ODD + key->words[2]) * ODD;
	struct tally_slot *slot = slot_at(cpu, (hash >> 48) + cell);

	if (!slot || __sync_lock_test_and_set(&slot->is_locked, 1)) {
		send(&one, sizeof(one), 1);
		return;
	}
	if (slot->count && is_same_key(&slot->key, key)) {
		slot->count++;
		slot->sum += ns;
		slot->min = ns < slot->min ? ns : slot->min;
		slot->max = ns > slot->max ? ns : slot->max;
	} else {
		if (slot->count)
			send(slot, sizeof(*slot), slot->count);
		one.is_locked = 1;
		*slot = one;
	}
	/* x86 keeps stores in order. */
	asm volatile("" ::: "memory");
	if (IS_ARM64)
		__sync_lock_test_and_set(&slot->is_locked, 0);
	else
		slot->is_locked = 0;
}

static __always_inline void count_site(__u64 site)
{
	__sync_fetch_and_add(&control.counters[bpf_get_smp_processor_id() % COUNTER_ROWS][site], 1);
}

static __always_inline void count(const struct task_struct *task, __u64 site)
{
	if (config.by_site_alone)
		count_site(site % COUNTED_SITES);
	else
		tally(task, site, 0, config.interval ? bpf_ktime_get_ns() : 0, 0);
}

/* What on_hit() does for `by_site_alone` with no cgroup or subject, in half the instructions. */
SEC("raw_tp")
int on_plain_hit(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct tally_control *shared = &control;

	KEEP(shared);
	if (!shared->on)
		return (int)FOR_HOOK(HOOK_RESULT);
	const __u64 role = shared->roles[(__u32)task->pid % PID_MAX_LIMIT];

	if (__builtin_expect(wants_role(role), 1) || (!config.only_traced && context_flags()))
		count_site(FOR_HOOK(HOOK_SITE) % COUNTED_SITES);
	return (int)FOR_HOOK(HOOK_RESULT);
}

SEC("raw_tp")
int on_hit(const char *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (control.on && (is_wanted(task, 0) || is_subject_wanted(task, context)))
		count(task, FOR_HOOK(HOOK_SITE));
	return (int)FOR_HOOK(HOOK_RESULT);
}

/* Like the events of single system calls, this leaves 32-bit calls out. */
static __always_inline void count_syscall(const __u16 *sites, const struct pt_regs *regs, __u64 nr)
{
	KEEP(nr);
	if (nr >= SYSCALL_NUMBERS || !sites[nr] || !control.on)
		return;
	const __u64 site = sites[nr] - 1;
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!is_32_bit_call(task, regs) && is_wanted(task, 0))
		count(task, site);
}

SEC("tp_btf/sys_enter")
int on_syscall_entry(const __u64 *args)
{
	count_syscall(control.syscall_sites[0], (const struct pt_regs *)args[0], (__u32)args[1]);
	return 0;
}

SEC("tp_btf/sys_exit")
int on_syscall_exit(const __u64 *args)
{
	const struct pt_regs *regs = (const struct pt_regs *)args[0];

	count_syscall(control.syscall_sites[1], regs, (__u32)call_number(regs));
	return 0;
}

static __always_inline __u64 set_of(__u64 key)
{
	__u64 set = key * ODD >> (64 - OPEN_SET_BITS);

	KEEP(set);
	return set * OPEN_WAYS;
}

/* These two return the call's place, or OPEN_CALLS. */
static __always_inline __u64 find_call(__u64 key)
{
	const __u64 first = set_of(key);
	const __u64 *keys = control.pending_keys + first;
	__u64 place = OPEN_CALLS;

#pragma unroll
	for (__u64 way = 0; way < OPEN_WAYS; way++) {
		if (keys[way] == key) {
			place = first + way;
			break;
		}
	}
	return place;
}

static __always_inline __u64 add_call(__u64 key)
{
	const __u64 first = set_of(key);
	__u64 *keys = control.pending_keys + first;
	__u64 place = OPEN_CALLS;

#pragma unroll
	for (__u64 way = 0; way < OPEN_WAYS; way++) {
		if (!__sync_val_compare_and_swap(&keys[way], 0, key)) {
			place = first + way;
			break;
		}
	}
	return place;
}

static __always_inline __u64 *key_at(__u64 place)
{
	KEEP(place);
	return &control.pending_keys[place % OPEN_CALLS];
}

static __always_inline struct pending_call *call_at(__u64 place)
{
	KEEP(place);
	return &control.pending[place % OPEN_CALLS];
}

static __always_inline void describe(struct call_edge *edge, const struct task_struct *task,
				     __u64 frame)
{
	edge->task = number_for(task);
	edge->frame = frame;
	edge->tid = task->pid;
	edge->cpu = bpf_get_smp_processor_id();
	edge->site = (__u16)FOR_HOOK(HOOK_SITE);
}

static __always_inline void send_edge(const struct task_struct *task, __u64 frame, __u8 flags,
				      __u8 is_exit, __u64 now)
{
	struct call_edge edge;

	__builtin_memset(&edge, 0, sizeof(edge));
	describe(&edge, task, frame);
	edge.ts = now;
	edge.flags = flags;
	edge.is_exit = is_exit;
	send(&edge, sizeof(edge), 1);
}

static __always_inline void begin_call(const struct task_struct *task, __u64 key, __u64 frame)
{
	const __u64 place = add_call(key);

	if (place >= OPEN_CALLS) {
		__sync_fetch_and_add(&control.excess_calls, 1);
		return;
	}
	struct pending_call *call = call_at(place);

	describe(&call->entry, task, frame);
	call->entry.is_root = 1;
	call->pid = task->tgid;
	if (config.by_comm)
		read_comm(call->comm, task);
	call->entry.ts = bpf_ktime_get_ns();
	asm volatile("" ::: "memory");
	call->began = call->entry.ts;
}

/* A task that dies in a call leaves it here, and a later task may get the same addresses. */
static __always_inline int is_of_dead_task(const struct pending_call *call,
					   const struct task_struct *task)
{
	return call->began && call->entry.ts < task->start_time;
}

/*
 * A call's entry and exit get the same address as their context, and no other open call does, so
 * that is its key. That pairs them under recursion and interrupts, even if the kernel skips one.
 */
SEC("raw_tp")
int on_timed_entry(const void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const __u64 frame = number_for(context);

	/* The exec that starts the command is its first call, so the exit decides. */
	if (!control.on || !is_wanted(task, ROLE_BEFORE_EXEC))
		return 0;
	const __u64 earlier = find_call(frame);

	if (earlier < OPEN_CALLS)
		*key_at(earlier) = ABANDONED;
	begin_call(task, frame, frame);
	return 0;
}

/* Returns the call's `began`. The place is still taken. */
static __always_inline __u64 end_call(struct pending_call *call)
{
	return __sync_lock_test_and_set(&call->began, 0);
}

static __always_inline int is_before_exec(const struct task_struct *task)
{
	return *role_of((__u32)task->pid) & ROLE_BEFORE_EXEC &&
	       (config.only_traced || !context_flags());
}

SEC("raw_tp")
int on_timed_exit(const void *context)
{
	const __u64 place = find_call(number_for(context));

	if (place >= OPEN_CALLS || !control.on)
		return 0;
	const __u64 now = bpf_ktime_get_ns();
	const struct task_struct *task = bpf_get_current_task_btf();
	struct pending_call *call = call_at(place);
	const __u64 site = FOR_HOOK(HOOK_SITE);

	if (call->entry.site != site || is_of_dead_task(call, task))
		return 0;
	const __u64 began = end_call(call), ns = now > began ? now - began : 0;

	*key_at(place) = 0;
	if (began && !is_before_exec(task))
		tally(task, site, cell_of(ns), now, ns);
	return 0;
}

/*
 * For --slower-than, only a task's outermost call is held, with the task as its key. A call inside
 * it or in an interrupt may be part of a slow tree, so that is delivered, and its root with it.
 */
SEC("raw_tp")
int on_slow_entry(const void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	if (!control.on || !is_wanted(task, ROLE_BEFORE_EXEC))
		return 0;
	const __u64 frame = number_for(context), place = find_call(number_for(task));
	const __u8 flags = context_flags();
	struct pending_call *root = place < OPEN_CALLS ? call_at(place) : NULL;

	if (root && (root->entry.frame == frame ? !flags : is_of_dead_task(root, task))) {
		*key_at(place) = ABANDONED;
		root = NULL;
	}
	if (!root && !flags) {
		begin_call(task, number_for(task), frame);
		return 0;
	}
	const __u64 began = root ? root->began : 0;

	if (began && !(began & ENTRY_SENT) &&
	    __sync_val_compare_and_swap(&root->began, began, began | ENTRY_SENT) == began)
		send(&root->entry, sizeof(root->entry), 1);
	send_edge(task, frame, flags, 0, bpf_ktime_get_ns());
	return 0;
}

SEC("raw_tp")
int on_slow_exit(const void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	const __u64 frame = number_for(context), place = find_call(number_for(task));
	struct pending_call *root = place < OPEN_CALLS ? call_at(place) : NULL;

	if (!control.on)
		return 0;
	if (!root || root->entry.frame != frame || is_of_dead_task(root, task)) {
		if (!root && !is_wanted(task, ROLE_BEFORE_EXEC))
			return 0;
		const __u8 flags = context_flags();

		if (root || flags)
			send_edge(task, frame, flags, 1, bpf_ktime_get_ns());
		return 0;
	}
	const __u64 began = end_call(root), now = bpf_ktime_get_ns();
	const __u64 ns = now > began ? now - began : 0;

	if (began && !(began & ENTRY_SENT) && ns > config.slower_than)
		send(&root->entry, sizeof(root->entry), 1);
	*key_at(place) = 0;
	if (began & ENTRY_SENT || (began && ns > config.slower_than))
		send_edge(task, frame, 0, 1, now);
	else if (began && !(*role_of((__u32)task->pid) & ROLE_BEFORE_EXEC))
		tally(task, 0, 0, now, ns);
	return 0;
}

/* These three keep the roles as model/tasks.c does. */
SEC("tp_btf/task_newtask")
int on_new_task(const __u64 *args)
{
	const struct task_struct *parent = bpf_get_current_task_btf();
	const struct task_struct *child = (const struct task_struct *)args[0];

	*role_of((__u32)child->pid) =
		(__u8)role_of_child(*role_of((__u32)parent->pid), (args[1] & CLONE_THREAD) != 0);
	return 0;
}

SEC("tp_btf/task_rename")
int on_rename(const __u64 *args)
{
	*role_of((__u32)((const struct task_struct *)args[0])->pid) &= (__u8)~ROLE_BEFORE_EXEC;
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *args)
{
	*role_of((__u32)((const struct task_struct *)args[0])->pid) = *role_of((__u32)args[1]);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int on_cgroup_made(const __u64 *args)
{
	follow_new_cgroup(&control.cgroup, args);
	return 0;
}

/* User space runs this to find one symbol, which is far quicker than reading /proc/kallsyms. */
SEC("syscall")
int look_up(void)
{
	__u64 address = 0;

	bpf_kallsyms_lookup_name(control.symbol, sizeof(control.symbol), 0, &address);
	control.symbol_address = address;
	control.sees_interrupts = IS_ARM64 || number_for(&pcpu_hot) || number_for(&__preempt_count);
	bpf_probe_read_kernel(&control.symbol_value, sizeof(control.symbol_value), (void *)address);
	return 0;
}
