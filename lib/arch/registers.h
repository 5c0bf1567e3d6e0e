/* All that the unwinder knows of processors. Registers go by their DWARF numbers. */
#pragma once

#include "base/base.h"

#define MAX_REGISTERS 17

struct arch {
	uint64_t perf_mask;
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t register_count;
	uint8_t pc; /* also the column of the return address */
	uint8_t sp;
	uint8_t fp; /* points at the caller's, which the return address follows */
	uint8_t syscall_result;
	uint8_t syscall_size;
	uint8_t in_sample[MAX_REGISTERS]; /* where each is among those of `perf_mask` */
};

/* That of this machine's programs, or NULL if they cannot be unwound. */
const struct arch *arch_find(bool is_32_bit);
