/* Decoders for signal system calls. */
#include <signal.h>

#include "syscall/print.h"
#include "syscall/tables.h"

#define SIGNALS 64
#define FIRST_REAL_TIME 32
#define KERNEL_SA_RESTORER 0x04000000

static const struct constant signals[] = {
	NAME(SIG, HUP),	 NAME(SIG, INT),    NAME(SIG, QUIT), NAME(SIG, ILL),
	NAME(SIG, TRAP), NAME(SIG, ABRT),   NAME(SIG, BUS),  NAME(SIG, FPE),
	NAME(SIG, KILL), NAME(SIG, USR1),   NAME(SIG, SEGV), NAME(SIG, USR2),
	NAME(SIG, PIPE), NAME(SIG, ALRM),   NAME(SIG, TERM), NAME(SIG, STKFLT),
	NAME(SIG, CHLD), NAME(SIG, CONT),   NAME(SIG, STOP), NAME(SIG, TSTP),
	NAME(SIG, TTIN), NAME(SIG, TTOU),   NAME(SIG, URG),  NAME(SIG, XCPU),
	NAME(SIG, XFSZ), NAME(SIG, VTALRM), NAME(SIG, PROF), NAME(SIG, WINCH),
	NAME(SIG, IO),	 NAME(SIG, PWR),    NAME(SIG, SYS),  {0},
};
static const struct constant mask_changes[] = {
	NAME(SIG_, BLOCK),
	NAME(SIG_, UNBLOCK),
	NAME(SIG_, SETMASK),
	{0},
};
static const struct constant handlers[] = {
	{"DFL", 0, 0},
	{"IGN", 1, 0},
	{0},
};
static const struct constant action_flags[] = {
	NAME(SA_, NOCLDSTOP),	    NAME(SA_, NOCLDWAIT), NAME(SA_, SIGINFO),
	NAME(KERNEL_SA_, RESTORER), NAME(SA_, ONSTACK),	  NAME(SA_, RESTART),
	NAME(SA_, NODEFER),	    NAME(SA_, RESETHAND), {0},
};
static const struct constant stack_flags[] = {
	NAME(SS_, ONSTACK),
	NAME(SS_, DISABLE),
	{0},
};

void print_signal_name(struct buf *out, uint64_t signal)
{
	const char *name = constant_name(signals, signal);

	if (name) {
		buf_puts(out, name);
	} else if (signal >= FIRST_REAL_TIME && signal <= SIGNALS) {
		buf_puts(out, "RT_");
		buf_u64(out, signal - FIRST_REAL_TIME);
	} else {
		buf_i64(out, (int64_t)signal);
	}
}

static void print_signal(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	emit_quote(to);
	print_signal_name(to->out, value);
	emit_quote(to);
}

/* Print a nearly full set as its complement. */
static void print_sigset(struct emitter *to, struct memory memory)
{
	uint64_t set = memory_number(to, memory, 0, sizeof(set));

	if (!to->json && __builtin_popcountll(set) > SIGNALS * 2 / 3) {
		buf_putc(to->out, '~');
		set = ~set;
	}
	emit_open(to, '[');
	for (; set; set &= set - 1) {
		emit_item(to);
		print_signal(to, NULL, (uint64_t)__builtin_ffsll((long long)set));
	}
	emit_close(to, ']');
}

const struct decoder as_signal = {.print = print_signal, .size = 4, .is_signed = true};
static const struct decoder as_sigset = {.print_memory = print_sigset, .size = 8};
static const struct decoder as_mask_change = ENUM(mask_changes);
static const struct decoder as_handler = {.print = print_enum, .names = handlers};
static const struct decoder as_action_flags = FLAGS(action_flags);
static const struct decoder as_stack_flags = FLAGS(stack_flags);

static const struct member action_members[] = {
	{"sa_handler", 0, 0, &as_handler},
	{"sa_mask", 0, 3, &as_sigset},
	{"sa_flags", 0, 1, &as_action_flags},
	{.bytes = 8, .words = 3},
};
static const struct member stack_members[] = {
	{"ss_sp", 0, 0, &as_pointer},
	{"ss_flags", 0, 1, &as_stack_flags},
	{"ss_size", 0, 2, &as_ulong},
	{.words = 3},
};
static const struct member info_members[] = {
	{"si_signo", 0, 0, &as_signal},
	{"si_code", 8, 0, &as_int},
	{.bytes = 12},
};

static const struct decoder as_action = {.members = action_members};
static const struct decoder as_stack = {.members = stack_members};
static const struct decoder as_info = {.members = info_members};
static const struct decoder as_sigset_in = POINTER_TO(&as_sigset, AT_ENTRY);
static const struct decoder as_sigset_out = POINTER_TO(&as_sigset, AT_SUCCESS);
static const struct decoder as_action_in = POINTER_TO(&as_action, AT_ENTRY);
static const struct decoder as_action_out = POINTER_TO(&as_action, AT_SUCCESS);
static const struct decoder as_stack_in = POINTER_TO(&as_stack, AT_ENTRY);
static const struct decoder as_stack_out = POINTER_TO(&as_stack, AT_SUCCESS);
static const struct decoder as_info_in = POINTER_TO(&as_info, AT_ENTRY);
const struct decoder as_info_out = POINTER_TO(&as_info, AT_SUCCESS);

const struct call_row signal_calls[] = {
	{"rt_sigaction", .args = {&as_signal, &as_action_in, &as_action_out}},
	{"rt_sigprocmask", .args = {&as_mask_change, &as_sigset_in, &as_sigset_out}},
	{"rt_sigpending", .args = {&as_sigset_out}},
	{"rt_sigsuspend", .args = {&as_sigset_in}},
	{"rt_sigtimedwait rt_sigtimedwait_time64", {[1] = &as_info_out}, &as_signal},
	{"sigaltstack", .args = {&as_stack_in, &as_stack_out}},
	{"kill tkill rt_sigqueueinfo pidfd_send_signal",
	 .args = {[1] = &as_signal, [2] = &as_info_in}},
	{"tgkill rt_tgsigqueueinfo", .args = {[2] = &as_signal, [3] = &as_info_in}},
	{"signalfd signalfd4", .args = {[1] = &as_sigset_in, [3] = &as_cloexec_nonblock}},
	{0},
};

const struct type_row signal_types[] = {
	{"const sigset_t *", &as_sigset_in},
	{0},
};
