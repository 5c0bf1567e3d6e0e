/*
 * The BPF program that records system calls. It has no knowledge of individual calls; rules from
 * user space say what to copy.
 */
#include "source/live/bpf/arch.h"
#include "source/live/bpf/cgroup.h"
#include "source/live/bpf/copy.h"
#include "source/live/bpf/signals.h"

/* The helpers that read memory are available only to GPL programs. */
const char licence_text[] SEC("license") = "GPL";

enum phase {
	PHASE_OUTSIDE, /* not in a call; an exit now has no recorded entry */
	PHASE_SKIPPED,
	PHASE_HELD, /* entry deferred until the exit decides the filter */
	PHASE_SENT,
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* The roles that kft assigned, by tid. Used until the task has its own state. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_SEEDS);
	__type(key, __u32);
	__type(value, __u32);
} seeds SEC(".maps");

/* The scratch of find_call(), which both of those programs can preempt. */
struct finder {
	struct state state;
	struct scratch scratch;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct finder);
} finders SEC(".maps");

/* How many tasks on this CPU may have been preempted in a BPF program. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} preemptions SEC(".maps");

static __always_inline void count_loss(void)
{
	__atomic_fetch_add(&control.lost, 1, __ATOMIC_RELAXED);
}

#ifdef BASIC_BPF

/* Without atomic bit operations, every task is watched, and the maps alone tell which to trace. */
#define is_watched(task) ((void)(task), 1)
#define may_be_watched(task) is_watched(task)
#define set_watched(task, on) ((void)(task), (void)(on))

#else

static __always_inline int is_watched(const struct task_struct *task)
{
	const __u32 pid = (__u32)task->tgid;

	return WATCHED_WORD(&control, pid) >> WATCHED_BIT(pid) & 1;
}

/* Looks at the bits of eight processes at once, which is quicker than picking one out. */
static __always_inline int may_be_watched(const struct task_struct *task)
{
	return ((const __u8 *)control.watched)[(__u32)task->tgid % PID_MAX_LIMIT / 8];
}

static __always_inline void set_watched(const struct task_struct *task, int on)
{
	const __u32 pid = (__u32)task->tgid;

	if (on)
		__sync_fetch_and_or(&WATCHED_WORD(&control, pid), 1ULL << WATCHED_BIT(pid));
	else
		__sync_fetch_and_and(&WATCHED_WORD(&control, pid), ~(1ULL << WATCHED_BIT(pid)));
}

#endif

/* The verifier checks a global function once, however many places call it. */
__noinline int is_within_cgroup(__u64 address)
{
	const struct cgroup *cgroup = (const struct cgroup *)address;

	for (int level = 0; cgroup && level < MAX_CGROUP_LEVELS; level++) {
		if (BPF_CORE_READ(cgroup, kn, id) == control.cgroup.id)
			return 1;
		cgroup = (const struct cgroup *)BPF_CORE_READ(cgroup, self.parent);
	}
	return 0;
}

static __always_inline int is_in_cgroup(const struct task_struct *task)
{
	return is_within_cgroup((__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp));
}

/* A process that has left the cgroup stays watched, as some of its threads may not have. */
static __always_inline int is_outside(const struct task_struct *task)
{
	return control.cgroup.id && !(is_watched(task) && is_in_cgroup(task));
}

static __always_inline struct state *new_state(struct task_struct *task, __u32 role)
{
	struct state *state = add_state(task);

	if (state)
		state->role = (__u8)role;
	else if (role)
		count_loss();
	return state;
}

static __always_inline struct state *state_of(struct task_struct *task)
{
	struct state *state = find_state(task);
	__u32 tid = (__u32)MEMBER(task, pid);

	if (state || is_outside(task))
		return state;
	const __u32 *seed = bpf_map_lookup_elem(&seeds, &tid);

	return seed || control.others ? new_state(task, seed ? *seed : control.others) : NULL;
}

static __always_inline int is_followed(const struct state *state)
{
	return state && (state->role & (FOLLOW_TASK | FOLLOW_FROM_EXEC)) == FOLLOW_TASK;
}

static __always_inline int is_wanted_cpu(__u32 cpu)
{
	return !control.some_cpus || control.cpus[cpu % MAX_BPF_CPUS];
}

static __always_inline int is_on_wanted_cpu(void)
{
	return !control.some_cpus || is_wanted_cpu(bpf_get_smp_processor_id());
}

static __always_inline void read_call(struct state *state, const struct task_struct *task,
				      const struct pt_regs *regs, long nr)
{
	const int is_32 = is_32_bit_call(task, regs);

	state->nr = (__s32)nr;
	state->is_32 = (__u8)is_32;
	read_arguments(state->args, regs, is_32);
}

static __always_inline struct scratch *scratch_at(__u32 key)
{
	struct scratch *s = bpf_map_lookup_elem(&scratches, &key);

	if (s) {
		s->head.ts = bpf_ktime_get_ns();
		s->head.cpu = bpf_get_smp_processor_id();
	}
	return s;
}

/* clang would do a memcpy() byte by byte, and through more stack than Linux 6.1 allows. */
static __always_inline void put_args(struct scratch *s, const struct state *state)
{
	__u64 *to = (__u64 *)(s->record + sizeof(struct syscall_record));

	for (__u32 i = 0; i < sizeof(state->args) / sizeof(*to); i++)
		to[i] = state->args[i];
}

/* The caller has set the type, flags and task of `record`. Its data starts at `start`. */
static __always_inline long send(struct scratch *s, const struct state *state,
				 struct syscall_record record, __u32 start)
{
	__u64 len = s->len, wake = BPF_RB_NO_WAKEUP;

	record.nr = state->nr;
	record.data_len = (__u16)(len - start);
	*(struct syscall_record *)s->record = record;
	s->head.lost = control.lost;
	s->unwoken += (__u32)len;
	if (s->unwoken >= control.wake_bytes) {
		s->unwoken = 0;
		wake = BPF_RB_FORCE_WAKEUP;
	}
	KEEP(len);
	if (len <= sizeof(s->record) &&
	    bpf_ringbuf_output(&ring, &s->head, sizeof(s->head) + len, wake) == 0)
		return 0;
	count_loss();
	return -1;
}

static __always_inline void put_age(struct scratch *s, __u64 began)
{
	struct piece *age = next_piece(s);

	if (!age)
		return;
	*(__u64 *)(age + 1) = s->head.ts - began;
	s->arg = 6;
	end_piece(s, age, PIECE_AGE, sizeof(__u64));
}

__noinline int send_entry(scratch_ref scratch, state_ref owner, int tid, __u32 flags)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct state *state = STATE_OF(owner);

	if (!s || !state)
		return 0;
	const struct syscall_rule *rule = rule_of(state);
	__u32 start = sizeof(struct syscall_record) + 8 * rule->arg_count;

	put_args(s, state);
	s->len = start;
	s->word = state->is_32 ? 4 : 8;
	state->retries = 0;
	state->room = ~0U;
	for (__u32 i = 0; i < MAX_FETCHES && i < rule->fetch_count; i++)
		if (rule->fetches[i].when & AT_ENTRY)
			state->retries |= (run_fetch(REF(s), REF(state), i, ~0ULL) & 1) << i;
	if (flags & RECORD_HELD)
		put_age(s, state->began);
	struct syscall_record record = {.type = rule->type, .tid = tid, .flags = (__u16)flags};

	state->phase = send(s, state, record, start) ? PHASE_SKIPPED : PHASE_SENT;
	if (state->phase == PHASE_SKIPPED || control.repeats_paths)
		__builtin_memset(state->files, 0, sizeof(state->files));
	return 0;
}

/* By the exit, the kernel has faulted in the pages that were missing at the entry. */
__noinline int fetch_at_exit(scratch_ref scratch, state_ref owner, __u32 index, long ret)
{
	struct scratch *s = SCRATCH_OF(scratch);
	struct state *state = STATE_OF(owner);

	if (!s || !state || index >= MAX_FETCHES)
		return 0;
	const struct syscall_rule *rule = rule_of(state);
	const struct fetch *fetch = &rule->fetches[index];
	__u32 now = ret > 0					     ? AT_SUCCESS | AT_POSITIVE
		    : ret == 0					     ? AT_SUCCESS
		    : ret == -EINTR || ret == -ERESTART_RESTARTBLOCK ? AT_INTERRUPT
								     : 0;

	if (fetch->when & now)
		return run_fetch(REF(s), REF(state), index, ret < 0 ? 0 : (__u64)ret);
	if (!(state->retries >> index & 1))
		return 0;
	if (!(rule->flags & RULE_EXECS) || ret)
		return run_fetch(REF(s), REF(state), index, ~0ULL);
	s->arg = fetch->arg;
	if (fetch->how == FETCH_STRINGS)
		return state->is_interpreted ? 0 : put_new_strings(REF(s));
	return put_new_path(REF(s), state->has_fd_path, fetch->most);
}

static __always_inline void send_exit(struct scratch *s, struct state *state, int tid, long ret)
{
	const struct syscall_rule *rule = rule_of(state);
	const __u32 start = sizeof(struct syscall_record) + sizeof(ret);

	*(long *)(s->record + sizeof(struct syscall_record)) = ret;
	s->len = start;
	s->word = state->is_32 ? 4 : 8;
	for (__u32 i = 0; i < MAX_FETCHES && i < rule->fetch_count; i++)
		if (rule->fetches[i].when != AT_ENTRY || state->retries)
			fetch_at_exit(REF(s), REF(state), i, ret);
	send(s, state, (struct syscall_record){.type = SYSCALL_TYPE_EXIT, .tid = tid}, start);
}

static __noinline int enter_call(struct task_struct *task, const struct pt_regs *regs, long nr)
{
	struct state *state = is_watched(task) && control.on ? state_of(task) : NULL;

	if (!state || !(state->role & FOLLOW_TASK))
		return 0;
	read_call(state, task, regs, nr);
	const struct syscall_rule *rule = rule_of(state);

	state->phase = PHASE_SKIPPED;
	/* If a non-leader thread execs, its tid changes, so forget the paths sent so far. */
	if (rule->flags & RULE_EXECS) {
		state->role &= ~FOLLOW_FROM_EXEC;
		__builtin_memset(state->files, 0, sizeof(state->files));
	}
	if (!rule->type || state->role & FOLLOW_FROM_EXEC || !is_on_wanted_cpu() ||
	    is_outside(task))
		return 0;
	if ((control.only_failures || control.least_duration) && !(rule->flags & RULE_DESTROYS)) {
		state->began = bpf_ktime_get_ns();
		state->phase = PHASE_HELD;
		return 0;
	}
	struct scratch *s = scratch_at(0);

	send_entry(REF(s), REF(state), MEMBER(task, pid), 0);
	return 0;
}

static __noinline int exit_call(struct task_struct *task, const struct pt_regs *regs, long ret)
{
	if (!is_watched(task))
		return 0;
	struct state *state = control.on ? state_of(task) : NULL;

	/* A task that was born before the start has now returned from its parent's call. */
	if (!control.on && (state = find_state(task))) {
		state->phase = PHASE_OUTSIDE;
		return 0;
	}
	if (!is_followed(state))
		return 0;
	struct scratch *s = state->phase == PHASE_SKIPPED ? NULL : scratch_at(EXIT_SCRATCH);

	if (s && state->phase == PHASE_OUTSIDE) {
		read_call(state, task, regs, call_number(regs));
		if (state->nr >= 0 && rule_of(state)->type && is_on_wanted_cpu() &&
		    !is_outside(task))
			send_entry(REF(s), REF(state), MEMBER(task, pid), RECORD_LATE);
	} else if (s && state->phase == PHASE_HELD &&
		   s->head.ts - state->began >= control.least_duration &&
		   (!control.only_failures || (ret < 0 && ret >= -MAX_ERRNO))) {
		send_entry(REF(s), REF(state), MEMBER(task, pid), RECORD_HELD);
	}
	if (s && state->phase == PHASE_SENT)
		send_exit(s, state, MEMBER(task, pid), ret);
	state->phase = PHASE_OUTSIDE;
	return 0;
}

/*
 * Newer kernels may preempt on_enter() and on_exit(), and skip them for every other task on that
 * CPU until they resume. The kernel counts those skips, but not whose they were. They cost the
 * trace nothing unless a traced task ran meanwhile, which this finds out. A task in a BPF program
 * cannot migrate, and this program itself accounts for one level of that.
 */
SEC("tp_btf/sched_switch")
int on_switch(const __u64 *args)
{
	const struct task_struct *prev = (const struct task_struct *)args[1];
	const struct task_struct *next = (const struct task_struct *)args[2];
	__u32 *preempted =
		control.may_have_missed ? NULL : bpf_map_lookup_elem(&preemptions, &(__u32){0});

	if (!preempted)
		return 0;
	if (!bpf_core_field_exists(prev->migration_disabled) || !prev->migration_disabled) {
		control.may_have_missed = 1;
		return 0;
	}
	*preempted += prev->migration_disabled > 1;
	*preempted -= next->migration_disabled && *preempted;
	if (*preempted && is_watched(next))
		control.may_have_missed = 1;
	return 0;
}

/*
 * These two run at every system call of the machine. The work is in functions of its own, so that
 * a task that is not traced pays for no stack frame, saved registers or map lookup.
 */
SEC("tp_btf/sys_enter")
int on_enter(const __u64 *args)
{
	struct task_struct *task = CURRENT_TASK;

	if (may_be_watched(task))
		enter_call(task, (const struct pt_regs *)args[0], (long)args[1]);
	return 0;
}

SEC("tp_btf/sys_exit")
int on_exit(const __u64 *args)
{
	struct task_struct *task = CURRENT_TASK;

	if (may_be_watched(task))
		exit_call(task, (const struct pt_regs *)args[0], (long)args[1]);
	return 0;
}

#ifndef BASIC_BPF

/*
 * The same two, for perf's hook on those tracepoints. That costs more, but is never preempted.
 * Returning 0 would hide the event from every perf session.
 */
SEC("tracepoint")
int on_perf_enter(void)
{
	struct task_struct *task = CURRENT_TASK;

	if (!may_be_watched(task))
		return 1;
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	enter_call(task, regs, call_number(regs));
	return 1;
}

SEC("tracepoint")
int on_perf_exit(void)
{
	struct task_struct *task = CURRENT_TASK;

	if (!may_be_watched(task))
		return 1;
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	exit_call(task, regs, call_result(regs));
	return 1;
}

/*
 * Runs for each task just after the start and, for `explain`, just before the end. The exit of a
 * call that it finds is later than the time taken here. Reading the task's memory could block, so
 * only its files are named.
 */
SEC("iter/task")
int find_call(struct bpf_iter__task *iterator)
{
	struct finder *finder = bpf_map_lookup_elem(&finders, &(__u32){0});
	struct task_struct *task = iterator->task;
	const __u64 now = bpf_ktime_get_ns();

	if (!finder || !task || !task->mm)
		return 0;
	/* Before any branch: the verifier searches all of BTF each time that it passes this. */
	const struct fdtable *table = task->files->fdt;
	const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);

	KEEP(table);
	const long nr = call_number(regs);
	const struct state *real = is_in_call(regs) ? state_of(task) : NULL;
	const __u32 cpu = bpf_core_field_exists(task->thread_info.cpu) ? task->thread_info.cpu
			  : bpf_core_field_exists(task->cpu)	       ? task->cpu
								       : 0;
	struct state *state = &finder->state;
	struct scratch *s = &finder->scratch;

	if (!is_followed(real) || !is_wanted_cpu(cpu))
		return 0;
	const __u64 began = real->began;
	const int is_held = real->phase == PHASE_HELD && control.is_ending;

	if (real->phase != PHASE_OUTSIDE && !is_held)
		return 0;
	read_call(state, task, regs, nr);
	const struct syscall_rule *rule = rule_of(state);
	const __u32 start = sizeof(struct syscall_record) + 8 * rule->arg_count;

	if (!rule->type)
		return 0;
	__builtin_memset(state->files, 0, sizeof(state->files));
	put_args(s, state);
	s->head = (struct ring_head){.ts = now, .cpu = cpu};
	s->len = start;
	for (__u32 i = 0; i < MAX_FETCHES && i < rule->fetch_count; i++) {
		s->arg = rule->fetches[i].arg;
		if (rule->fetches[i].how == FETCH_FILE && rule->fetches[i].when & AT_ENTRY)
			put_file(s, state, table, (__u32)arg_of(state, s->arg));
	}
	if (is_held)
		put_age(s, MIN(began, now));
	const __u16 flags = RECORD_FOUND | (is_held ? RECORD_HELD : RECORD_LATE) |
			    (control.is_ending ? RECORD_AT_END : 0);

	send(s, state,
	     (struct syscall_record){.type = rule->type, .tid = task->pid, .flags = flags}, start);
	return 0;
}

#else

SEC("tp_btf/sched_process_free")
int on_task_freed(const __u64 *args)
{
	remove_state((const struct task_struct *)args[0]);
	return 0;
}

#endif

static __always_inline void send_signal_record(struct signal_message *message, __u16 type,
					       const struct task_struct *task)
{
	message->head =
		(struct ring_head){bpf_ktime_get_ns(), control.lost, bpf_get_smp_processor_id(), 0};
	message->record.type = type;
	message->record.tid = MEMBER(task, pid);
	message->record.pid = MEMBER(task, tgid);
	if (is_wanted_cpu(message->head.cpu) &&
	    bpf_ringbuf_output(&ring, message, sizeof(*message), BPF_RB_NO_WAKEUP))
		count_loss();
}

/* This can run in an interrupt, where task storage may be busy, so it does not look at roles. */
SEC("tp_btf/signal_generate")
int on_signal_sent(const __u64 *args)
{
	const struct task_struct *target = (const struct task_struct *)args[2];

	if (control.on && is_watched(target) && is_queued((int)args[4]))
		note_sender(target, (int)args[0], args[1]);
	return 0;
}

SEC("tp_btf/signal_deliver")
int on_signal_taken(const __u64 *args)
{
	struct task_struct *task = CURRENT_TASK;
	struct signal_message message = {0};

	/* Whatever ends a process, its threads take a SIGKILL. */
	if (!control.on || (int)args[0] == SIGKILL || !is_followed(state_of(task)))
		return 0;
	describe_signal(&message.record, task, (int)args[0], args[1]);
	send_signal_record(&message, SIGNAL_TYPE_DELIVERED, task);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_task_exit(void)
{
	struct task_struct *task = CURRENT_TASK;
	const struct state *state = control.on ? state_of(task) : NULL;
	struct signal_message message = {0};

	/* Kernel threads have no parent that waits for a status. */
	if (is_followed(state) && !(MEMBER(task, flags) & PF_KTHREAD) &&
	    describe_end(&message.record, task, state->role & FOLLOW_THREADS))
		send_signal_record(&message, SIGNAL_TYPE_PROCESS_END, task);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *args)
{
	const struct linux_binprm *exec = (const struct linux_binprm *)args[2];
	struct state *state = find_state(CURRENT_TASK);

	if (!state)
		return 0;
	state->is_interpreted = BPF_CORE_READ(exec, interp) != BPF_CORE_READ(exec, filename);
	state->has_fd_path = BPF_CORE_READ(exec, fdpath) != NULL;
	return 0;
}

SEC("tp_btf/task_newtask")
int on_new_task(const __u64 *args)
{
	struct task_struct *child = (struct task_struct *)args[0];
	const struct state *parent = state_of(CURRENT_TASK);
	__u32 tid = (__u32)child->pid, role = parent ? parent->role : 0;

	/* The tid may be reused from a seeded task that has exited. */
	bpf_map_delete_elem(&seeds, &tid);
	remove_state(child);
	if (control.cgroup.id && !is_in_cgroup(child)) {
		if (!(args[1] & CLONE_THREAD))
			set_watched(child, 0);
		return 0;
	}
	if (args[1] & CLONE_THREAD)
		role = role & FOLLOW_THREADS ? role : 0;
	else if (control.cgroup.id)
		role = FOLLOW_ALL;
	else
		role = role & FOLLOW_CHILDREN ? role | FOLLOW_THREADS : 0;
	struct state *state = role || control.others ? new_state(child, role) : NULL;

	if (!(args[1] & CLONE_THREAD))
		set_watched(child, role || control.others);
	/* A new task starts by returning from its parent's system call. */
	if (state)
		state->phase = PHASE_SKIPPED;
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int on_cgroup_joined(const __u64 *args)
{
	const struct task_struct *task = (const struct task_struct *)args[2];

	if (is_in_cgroup(task))
		set_watched(task, 1);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int on_cgroup_made(const __u64 *args)
{
	follow_new_cgroup(&control.cgroup, args);
	return 0;
}
