/* Decoders for process system calls. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "syscall/recent.h"
#include "syscall/tables.h"

#define UTS_SIZE 65

static const struct constant clone_flags[] = {
	NAME(CLONE_, VM),
	NAME(CLONE_, FS),
	NAME(CLONE_, FILES),
	NAME(CLONE_, SIGHAND),
	NAME(CLONE_, PIDFD),
	NAME(CLONE_, PTRACE),
	NAME(CLONE_, VFORK),
	NAME(CLONE_, PARENT),
	NAME(CLONE_, THREAD),
	NAME(CLONE_, NEWNS),
	NAME(CLONE_, SYSVSEM),
	NAME(CLONE_, SETTLS),
	NAME(CLONE_, PARENT_SETTID),
	NAME(CLONE_, CHILD_CLEARTID),
	NAME(CLONE_, UNTRACED),
	NAME(CLONE_, CHILD_SETTID),
	NAME(CLONE_, NEWCGROUP),
	NAME(CLONE_, NEWUTS),
	NAME(CLONE_, NEWIPC),
	NAME(CLONE_, NEWUSER),
	NAME(CLONE_, NEWPID),
	NAME(CLONE_, NEWNET),
	{"IO", 1ULL << 31, 0},
	{"CLEAR_SIGHAND", 1ULL << 32, 0},
	{"INTO_CGROUP", 1ULL << 33, 0},
	FIELD(, SIGCHLD, CSIGNAL),
	FIELD(CLONE_, NEWTIME, CSIGNAL),
	{0},
};
static const struct constant wait_flags[] = {
	NAME(W, NOHANG),    NAME(W, UNTRACED), NAME(W, EXITED),
	NAME(W, CONTINUED), NAME(W, NOWAIT),   NAME(__W, NOTHREAD),
	NAME(__W, ALL),	    NAME(__W, CLONE),  {0},
};
static const struct constant id_kinds[] = {
	NAME(P_, ALL), NAME(P_, PID), NAME(P_, PGID), {"PIDFD", 3, 0}, {0},
};
static const struct constant resources[] = {
	NAME(RLIMIT_, CPU),
	NAME(RLIMIT_, FSIZE),
	NAME(RLIMIT_, DATA),
	NAME(RLIMIT_, STACK),
	NAME(RLIMIT_, CORE),
	NAME(RLIMIT_, RSS),
	NAME(RLIMIT_, NPROC),
	NAME(RLIMIT_, NOFILE),
	NAME(RLIMIT_, MEMLOCK),
	NAME(RLIMIT_, AS),
	NAME(RLIMIT_, LOCKS),
	NAME(RLIMIT_, SIGPENDING),
	NAME(RLIMIT_, MSGQUEUE),
	NAME(RLIMIT_, NICE),
	NAME(RLIMIT_, RTPRIO),
	NAME(RLIMIT_, RTTIME),
	{0},
};
static const struct constant limits[] = {
	{"INFINITY", UINT64_MAX, 0},
	{0},
};
static const struct constant prctl_options[] = {
	NAME(PR_, SET_PDEATHSIG),
	NAME(PR_, GET_PDEATHSIG),
	NAME(PR_, GET_DUMPABLE),
	NAME(PR_, SET_DUMPABLE),
	NAME(PR_, GET_KEEPCAPS),
	NAME(PR_, SET_KEEPCAPS),
	NAME(PR_, SET_NAME),
	NAME(PR_, GET_NAME),
	NAME(PR_, GET_SECCOMP),
	NAME(PR_, SET_SECCOMP),
	NAME(PR_, CAPBSET_READ),
	NAME(PR_, CAPBSET_DROP),
	NAME(PR_, GET_SECUREBITS),
	NAME(PR_, SET_SECUREBITS),
	NAME(PR_, SET_TIMERSLACK),
	NAME(PR_, GET_TIMERSLACK),
	NAME(PR_, SET_MM),
	NAME(PR_, SET_CHILD_SUBREAPER),
	NAME(PR_, GET_CHILD_SUBREAPER),
	NAME(PR_, SET_NO_NEW_PRIVS),
	NAME(PR_, GET_NO_NEW_PRIVS),
	NAME(PR_, SET_THP_DISABLE),
	NAME(PR_, CAP_AMBIENT),
	NAME(PR_, SET_PTRACER),
	NAME(PR_, SET_VMA),
	{0},
};
static const struct constant arch_options[] = {
	{"SET_GS", 0x1001, 0},
	{"SET_FS", 0x1002, 0},
	{"GET_FS", 0x1003, 0},
	{"GET_GS", 0x1004, 0},
	{0},
};
static const struct constant policies[] = {
	NAME(SCHED_, OTHER),
	NAME(SCHED_, FIFO),
	NAME(SCHED_, RR),
	NAME(SCHED_, BATCH),
	NAME(SCHED_, IDLE),
	NAME(SCHED_, DEADLINE),
	{0},
};
static const struct constant priority_kinds[] = {
	NAME(PRIO_, PROCESS),
	NAME(PRIO_, PGRP),
	NAME(PRIO_, USER),
	{0},
};
static const struct constant random_flags[] = {
	NAME(GRND_, NONBLOCK),
	NAME(GRND_, RANDOM),
	NAME(GRND_, INSECURE),
	{0},
};

static void print_status(struct emitter *to, struct memory memory)
{
	int status = (int)memory_number(to, memory, 0, 4);

	emit_open(to, '{');
	if (WIFEXITED(status)) {
		emit_key(to, "exited");
		buf_i64(to->out, WEXITSTATUS(status));
	} else {
		emit_key(to, WIFCONTINUED(status) ? "continued"
			     : WIFSTOPPED(status) ? "stopped"
			     : WCOREDUMP(status)  ? "dumped"
						  : "killed");
		decoder_print(to, &as_signal,
			      (uint64_t)(WIFCONTINUED(status) ? SIGCONT
					 : WIFSTOPPED(status) ? WSTOPSIG(status)
							      : WTERMSIG(status)));
	}
	emit_close(to, '}');
}

static void print_chars(struct emitter *to, struct memory memory)
{
	emit_name(to, memory_part(memory, 0, strnlen((const char *)memory.bytes, memory.len)));
}

static const struct decoder as_clone_flags = LONG_FLAGS(clone_flags);
static const struct decoder as_clone3_flags = {
	.print = print_flags, .names = clone_flags, .size = 8};
static const struct decoder as_wait_flags = FLAGS(wait_flags);
static const struct decoder as_id_kind = ENUM(id_kinds);
static const struct decoder as_resource = ENUM(resources);
static const struct decoder as_limit = {.print = print_enum, .names = limits, .is_signed = true};
static const struct decoder as_limit64 = {
	.print = print_enum, .names = limits, .size = 8, .is_signed = true};
static const struct decoder as_prctl_option = ENUM(prctl_options);
static const struct decoder as_arch_option = {
	.print = print_enum, .names = arch_options, .size = 4};
static const struct decoder as_policy = ENUM(policies);
static const struct decoder as_priority_kind = ENUM(priority_kinds);
static const struct decoder as_random_flags = FLAGS(random_flags);
static const struct decoder as_status = {.print_memory = print_status, .size = 4};
static const struct decoder as_uts_name = {.print_memory = print_chars, .size = UTS_SIZE};

static const struct member clone_members[] = {
	{"flags", 0, 0, &as_clone3_flags},
	{"exit_signal", 32, 0, &as_signal},
	{"stack", 40, 0, &as_hex64},
	{"stack_size", 48, 0, &as_u64},
	{.bytes = 56},
};
static const struct member limit_members[] = {
	{"rlim_cur", 0, 0, &as_limit},
	{"rlim_max", 0, 1, &as_limit},
	{.words = 2},
};
static const struct member limit64_members[] = {
	{"rlim_cur", 0, 0, &as_limit64},
	{"rlim_max", 8, 0, &as_limit64},
	{.bytes = 16},
};
static const struct member uts_members[] = {
	{"sysname", 0, 0, &as_uts_name},
	{"nodename", UTS_SIZE, 0, &as_uts_name},
	{"release", 2 * UTS_SIZE, 0, &as_uts_name},
	{.bytes = 3 * UTS_SIZE},
};

static const struct decoder as_clone_args = {.members = clone_members};
static const struct decoder as_limits = {.members = limit_members};
static const struct decoder as_limits64 = {.members = limit64_members};
static const struct decoder as_uts = {.members = uts_members};
static const struct decoder as_clone_args_in = POINTER_TO(&as_clone_args, AT_ENTRY);
static const struct decoder as_limits_in = POINTER_TO(&as_limits, AT_ENTRY);
static const struct decoder as_limits_out = POINTER_TO(&as_limits, AT_SUCCESS);
static const struct decoder as_limits64_in = POINTER_TO(&as_limits64, AT_ENTRY);
static const struct decoder as_limits64_out = POINTER_TO(&as_limits64, AT_SUCCESS);
static const struct decoder as_uts_out = POINTER_TO(&as_uts, AT_SUCCESS);
static const struct decoder as_status_out = POINTER_TO(&as_status, AT_POSITIVE);

const struct call_row process_calls[] = {
	{"execve", .args = {[1] = &as_strings}},
	{"clone unshare", .args = {&as_clone_flags, &as_pointer, [4] = &as_pointer}},
	{"setns", .args = {[1] = &as_clone_flags}},
	{"wait4 waitpid", .args = {[1] = &as_status_out, [2] = &as_wait_flags}},
	{"waitid", .args = {&as_id_kind, NULL, &as_info_out, &as_wait_flags}},
	{"getrlimit ugetrlimit", .args = {&as_resource, &as_limits_out}},
	{"setrlimit", .args = {&as_resource, &as_limits_in}},
	{"prlimit64", .args = {NULL, &as_resource, &as_limits64_in, &as_limits64_out}},
	{"prctl", .args = {&as_prctl_option}},
	{"arch_prctl", .args = {&as_arch_option}},
	{"sched_setscheduler", .args = {[1] = &as_policy}},
	{"getpriority setpriority", .args = {&as_priority_kind}},
	{"getresuid getresgid getresuid32 getresgid32",
	 .args = {&as_int_out, &as_int_out, &as_int_out}},
	{"getrandom", .args = {&as_bytes_out, NULL, &as_random_flags}},
	{"sethostname setdomainname", .args = {&as_bytes_in}},
	{0},
};

const struct type_row process_types[] = {
	{"struct clone_args *", &as_clone_args_in},
	{"struct new_utsname *", &as_uts_out},
	{0},
};
