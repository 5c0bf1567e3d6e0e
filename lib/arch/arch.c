#include "arch/arch.h"

#include <elf.h>
#include <string.h>

const struct arch arch_x86_64 = {
	.syscall_prefix = "__x64_",
	.elf_machine = {EM_X86_64, EM_386},
	.probe_registers = "ax bx cx dx si di bp sp ip r8 r9 r10 r11 r12 r13 r14 r15 flags cs ss "
			   "orig_ax",
	.probe_pc = "ip",
	.user_arguments = {"di", "si", "dx", "cx", "r8", "r9"},
	.go_arguments = {"ax", "bx", "cx", "di", "si", "r8", "r9", "r10", "r11"},
	.goroutine = "r14",
	.syscall_arguments = {"di", "si", "dx", "r10", "r8", "r9"},
	.kernel_arguments = 6,
	.is_sysv_x86 = true,
	.has_syscall_bpf = true,
	.newer_syscalls = {{"uretprobe", 335}, {"uprobe", 336}},
	.perf_registers = 0xff01ff, /* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 */
	.perf_result = 1,	    /* ax */
	.syscall_result = 0,
	.syscall_size = 2,
	.unwind[0] = {.word_size = 8, .register_count = 17, .pc = 16, .sp = 7, .fp = 6},
	.unwind[1] = {.word_size = 4, .register_count = 9, .pc = 8, .sp = 4, .fp = 5},
	.unwind[0].perf_index = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8},
	.unwind[1].perf_index = {0, 2, 3, 1, 7, 6, 4, 5, 8},
	.dwarf_registers[0] = {"ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", "r10",
			       "r11", "r12", "r13", "r14", "r15"},
	.dwarf_registers[1] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"},
};

const struct arch arch_arm64 = {
	.syscall_prefix = "__arm64_",
	.elf_machine = {EM_AARCH64},
	.probe_pc = "pc",
	.user_arguments = {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"},
	.go_arguments = {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
			 "x12", "x13", "x14", "x15"},
	.kernel_arguments = 8,
	.dwarf_registers[0] = {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",	 "x6",	"x7",
			       "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
			       "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
			       "x24", "x25", "x26", "x27", "x28", "x29", "lr",	"sp"},
};

const struct arch *const host_arch =
#if defined(__x86_64__)
	&arch_x86_64;
#elif defined(__aarch64__)
	&arch_arm64;
#elif defined(__i386__)
	&(const struct arch){"__ia32_", {EM_X86_64, EM_386}, .kernel_arguments = 3};
#elif defined(__s390x__)
	&(const struct arch){"__s390x_", .kernel_arguments = 3};
#elif defined(__riscv)
	&(const struct arch){"__riscv_", .kernel_arguments = 3};
#else
	&(const struct arch){"__se_", .kernel_arguments = 3};
#endif

const char *arch_syscall_name(const char *symbol)
{
	if (!str_starts(symbol, host_arch->syscall_prefix))
		return NULL;
	symbol += strlen(host_arch->syscall_prefix);
	return str_starts(symbol, "sys_") ? symbol : NULL;
}
