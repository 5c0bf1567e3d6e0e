#include "arch/registers.h"

#include <elf.h>

/* ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15. */
#define X86_PERF_MASK UINT64_C(0xff01ff)

/* Indexed by is_32_bit. */
static const struct arch arches[2] = {
#ifdef __x86_64__
	{
		.perf_mask = X86_PERF_MASK,
		.elf_machine = EM_X86_64,
		.word_size = 8,
		.register_count = 17,
		.pc = 16,
		.sp = 7,
		.fp = 6,
		.syscall_result = 0,
		.syscall_size = 2,
		.in_sample = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8},
	},
	{
		.perf_mask = X86_PERF_MASK,
		.elf_machine = EM_386,
		.word_size = 4,
		.register_count = 9,
		.pc = 8,
		.sp = 4,
		.fp = 5,
		.syscall_result = 0,
		.syscall_size = 2,
		.in_sample = {0, 2, 3, 1, 7, 6, 4, 5, 8},
	},
#endif
};

const struct arch *arch_find(bool is_32_bit)
{
	return arches[is_32_bit].word_size ? &arches[is_32_bit] : NULL;
}
