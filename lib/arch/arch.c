#include "arch/arch.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "arch/syscall_names.h"

static const struct arch x86_64 = {
	.name = "x86_64",
	.syscall_prefix = "__x64_",
	.elf_machine = {EM_X86_64, EM_386},
	.probe_registers = "ax bx cx dx si di bp sp ip r8 r9 r10 r11 r12 r13 r14 r15 flags cs ss "
			   "orig_ax",
	.probe_pc = "ip",
	.user_arguments = {"di", "si", "dx", "cx", "r8", "r9"},
	.go_arguments = {"ax", "bx", "cx", "di", "si", "r8", "r9", "r10", "r11"},
	.goroutine = "r14",
	.current_task = {"current_task", "pcpu_hot"},
	.probe_traps = {"kprobe_int3_handler", "optimized_callback"},
	.syscall_arguments = {{"di", 0}, {"si", 0}, {"dx", 0}, {"r10", 0}, {"r8", 0}, {"r9", 0}},
	.kernel_arguments = 6,
	.is_sysv_x86 = true,
	.has_bpf = true,
	.syscalls[0] = {x86_64_syscalls, "", .open_flags = {040000, 0100000, 0200000, 0400000},
			.offsets = {[OFFSET_STAT_MODE] = 24,
				    [OFFSET_STAT_SIZE] = 48,
				    [OFFSET_STAT_INO] = 8,
				    [OFFSET_STAT_OWNER] = 28,
				    [OFFSET_STAT_MTIME] = 88,
				    [OFFSET_EPOLL_DATA] = 4}},
	.syscalls[1] = {i386_syscalls, "", .open_flags = {040000, 0100000, 0200000, 0400000},
			.offsets = {[OFFSET_STAT_MODE] = 16,
				    [OFFSET_STAT_SIZE] = 44,
				    [OFFSET_STAT_INO] = 88,
				    [OFFSET_STAT_OWNER] = 24,
				    [OFFSET_STAT_MTIME] = 72,
				    [OFFSET_EPOLL_DATA] = 4}},
	.perf_registers = 0xff01ff, /* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 */
	.perf_result = 1,	    /* ax */
	.breakpoint_size = 8,
	.syscall_result = 0,
	.syscall_size = 2,
	.unwind[0] = {.word_size = 8, .register_count = 17, .pc = 16, .ra = 16, .sp = 7, .fp = 6},
	.unwind[1] = {.word_size = 4, .register_count = 9, .pc = 8, .ra = 8, .sp = 4, .fp = 5},
	.unwind[0].perf_index = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8},
	.unwind[1].perf_index = {0, 2, 3, 1, 7, 6, 4, 5, 8},
	.dwarf_registers[0] = {"ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", "r10",
			       "r11", "r12", "r13", "r14", "r15"},
	.dwarf_registers[1] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"},
};

static const struct arch arm64 = {
	.name = "aarch64",
	.syscall_prefix = "__arm64_",
	.elf_machine = {EM_AARCH64},
	.probe_registers = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 "
			   "x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc pstate",
	.probe_pc = "pc",
	.user_arguments = {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"},
	.go_arguments = {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
			 "x12", "x13", "x14", "x15"},
	.goroutine = "x28",
	.link_register = "lr",
	.kprobes_come_first = true,
	.traps_are_traced = true,
	.kernel_arguments = 8,
	.has_bpf = true,
	.current_task = {"__entry_task"},
	.probe_traps = {"do_debug_exception", "debug_exception_e*", "do_el[01]_brk64",
			"do_el[01]_softstep", "do_breakpoint", "try_step_suspended_breakpoints",
			"*probe_breakpoint_*handler", "*probe_*brk_handler", "brk_handler",
			"call_break_hook", "el1_brk64", "el1_dbg", "el1h_64_sync*"},
	.clock_read = "arch_counter_read",
	/* The result takes the place of regs[0]. */
	.syscall_arguments =
		{{"orig_x0", 0}, {"regs", 1}, {"regs", 2}, {"regs", 3}, {"regs", 4}, {"regs", 5}},
	.syscalls[0] = {arm64_syscalls, "", .open_flags = {0200000, 0400000, 040000, 0100000},
			.offsets = {[OFFSET_STAT_MODE] = 16,
				    [OFFSET_STAT_SIZE] = 48,
				    [OFFSET_STAT_INO] = 8,
				    [OFFSET_STAT_OWNER] = 24,
				    [OFFSET_STAT_MTIME] = 88,
				    [OFFSET_EPOLL_DATA] = 8}},
	.syscalls[1] = {arm_syscalls, "pread64 pwrite64 truncate64 ftruncate64",
			.open_flags = {0200000, 0400000, 040000, 0100000},
			.offsets = {[OFFSET_STAT_MODE] = 16,
				    [OFFSET_STAT_SIZE] = 48,
				    [OFFSET_STAT_INO] = 96,
				    [OFFSET_STAT_OWNER] = 24,
				    [OFFSET_STAT_MTIME] = 80,
				    [OFFSET_EPOLL_DATA] = 8}},
	.renamed_syscalls = {{"fadvise64", "fadvise64_64"}, {"personality", "arm64_personality"}},
	.perf_registers = 0x1ffffffff, /* x0 to x30, sp, pc */
	.perf_result = 1,	       /* x0 */
	.breakpoint_size = 4,
	.syscall_result = 0,
	.syscall_size = 4,
	.unwind[0] = {.word_size = 8,
		      .register_count = 33,
		      .pc = 32,
		      .ra = 30,
		      .sp = 31,
		      .fp = 29,
		      .signature_bits = 16,
		      .signal_return = "__kernel_rt_sigreturn",
		      .signal_registers = 312},
	.unwind[0].perf_index = {0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13, 14, 15, 16,
				 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
	.dwarf_registers[0] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",	 "x6",	"x7",
			       "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
			       "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
			       "x24", "x25", "x26", "x27", "x28", "x29", "lr",	"sp"},
};

const struct arch *const known_archs[] = {&x86_64, &arm64, NULL};

/* clang-format off */
#define OTHER_ARCH(prefix, ...) &(const struct arch){ \
	.syscall_prefix = (prefix), .elf_machine = {__VA_ARGS__}, .kernel_arguments = 3, \
	.syscalls[0] = {header_syscalls, "", {O_DIRECT, 0, O_DIRECTORY, O_NOFOLLOW}} }
/* clang-format on */

const struct arch *const host_arch =
#if defined(__x86_64__)
	&x86_64;
#elif defined(__aarch64__)
	&arm64;
#elif defined(__i386__)
	OTHER_ARCH("__ia32_", EM_X86_64, EM_386);
#elif defined(__s390x__)
	OTHER_ARCH("__s390x_", 0);
#elif defined(__riscv)
	OTHER_ARCH("__riscv_", 0);
#else
	OTHER_ARCH("__se_", 0);
#endif

const struct arch *arch_of_uname(const char *uname)
{
	const char *space = strrchr(uname, ' ');

	for (const struct arch *const *arch = known_archs; space && *arch; arch++)
		if (str_eq(space + 1, (*arch)->name))
			return *arch;
	return host_arch;
}

const char *arch_syscall_name(const char *symbol)
{
	if (!str_starts(symbol, host_arch->syscall_prefix))
		return NULL;
	symbol += strlen(host_arch->syscall_prefix);
	return str_starts(symbol, "sys_") ? symbol : NULL;
}
