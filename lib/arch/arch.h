/* What kft knows about each architecture. A member that is zero means "not supported". */
#pragma once

#include "base/base.h"

#define MAX_REGISTERS 17
#define MAX_DWARF_REGISTERS 32

/* How to unwind the programs of one word size. Registers have their DWARF numbers. */
struct unwind_abi {
	uint8_t word_size;
	uint8_t register_count;
	uint8_t pc; /* also the CFI column of the return address */
	uint8_t sp;
	uint8_t fp; /* points at the saved frame pointer; the return address is the next word */
	uint8_t perf_index[MAX_REGISTERS]; /* each register's position in a perf sample */
};

struct syscall_number {
	const char *name;
	int nr;
};

struct arch {
	const char *syscall_prefix;	  /* sys_NAME's entry point is PREFIXsys_NAME */
	uint16_t elf_machine[2];	  /* of its programs, by is_32_bit; {0} accepts any */
	const char *probe_registers;	  /* the names that %REG accepts, separated by spaces */
	const char *probe_pc;		  /* the one with the probed instruction's address */
	const char *user_arguments[8];	  /* the registers with a 64-bit function's arguments */
	const char *go_arguments[16];	  /* the same for Go, and for its results */
	const char *goroutine;		  /* the register that points to it */
	const char *syscall_arguments[6]; /* members of struct pt_regs */
	unsigned int kernel_arguments;	  /* how many arguments the kernel passes in registers */
	bool is_sysv_x86;		  /* arguments follow the System V x86 convention */
	bool has_syscall_bpf;		  /* kft's BPF program for system calls runs here */
	struct syscall_number newer_syscalls[3]; /* older headers lack these; ends with {0} */
	uint64_t perf_registers;		 /* the sample_regs_user that unwinding needs */
	uint64_t perf_result;	     /* the sample_regs_intr for a kernel function's result */
	uint8_t syscall_result;	     /* the DWARF register with a system call's result */
	uint8_t syscall_size;	     /* the length of the system call instruction */
	struct unwind_abi unwind[2]; /* by is_32_bit */
	/* The %REG for each DWARF register number, by is_32_bit. */
	const char *dwarf_registers[2][MAX_DWARF_REGISTERS];
};

/* The architecture that kft was built for. */
extern const struct arch *const host_arch;

/* "sys_read" if `symbol` is the host's entry point for it, such as __x64_sys_read; else NULL. */
const char *arch_syscall_name(const char *symbol);
