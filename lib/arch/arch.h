/* What kft knows about each architecture. A member that is zero means "not supported". */
#pragma once

#include "base/base.h"

#define MAX_REGISTERS 33
#define MAX_DWARF_REGISTERS 32
#define SYSCALL_NAMES 511

/* How to unwind the programs of one word size. Registers have their DWARF numbers. */
struct unwind_abi {
	uint8_t word_size;
	uint8_t register_count;
	uint8_t pc;
	uint8_t ra; /* the CFI column of the return address: a link register, or else `pc` */
	uint8_t sp;
	uint8_t fp; /* points at the saved frame pointer; the return address is the next word */
	uint8_t signature_bits; /* a return address has a signature in so many top bits */
	uint8_t perf_index[MAX_REGISTERS]; /* each register's position in a perf sample */
	/* The vDSO's return from a signal, if it has no CFI; and where above sp the registers are.
	 */
	const char *signal_return;
	uint16_t signal_registers;
};

/* By number, with NULL in the gaps. */
typedef const char *const syscall_names[SYSCALL_NAMES + 1];

/* The flags of open() that have other bits on other architectures. */
enum open_flag {
	OPEN_DIRECT,
	OPEN_LARGEFILE,
	OPEN_DIRECTORY,
	OPEN_NOFOLLOW,
	OPEN_FLAGS
};

/* The places in structs that do. In a 32-bit ABI, STAT is struct stat64. */
enum abi_offset {
	OFFSET_NONE,
	OFFSET_STAT_MODE,
	OFFSET_STAT_SIZE,
	OFFSET_STAT_INO,
	OFFSET_STAT_OWNER,
	OFFSET_STAT_MTIME,
	OFFSET_EPOLL_DATA,
	ABI_OFFSETS
};

/* The system calls of the programs of one word size. */
struct syscall_abi {
	const char *const *names; /* a syscall_names */
	const char *padded_calls; /* these skip a register before a 64-bit argument */
	uint32_t open_flags[OPEN_FLAGS];
	uint8_t offsets[ABI_OFFSETS];
};

/* A system call whose function and tracepoint have another name. */
struct renamed_syscall {
	const char *name, *in_kernel;
};

/* A register that struct pt_regs saves in a member, or in an element of one. */
struct saved_register {
	const char *member;
	uint8_t index;
};

struct arch {
	const char *name;	       /* as uname gives it */
	const char *syscall_prefix;    /* sys_NAME's entry point is PREFIXsys_NAME */
	uint16_t elf_machine[2];       /* of its programs, by is_32_bit; {0} accepts any */
	const char *probe_registers;   /* the names that %REG accepts, separated by spaces */
	const char *probe_pc;	       /* the one with the probed instruction's address */
	const char *user_arguments[8]; /* the registers with a 64-bit function's arguments */
	const char *go_arguments[16];  /* the same for Go, and for its results */
	const char *goroutine;	       /* the register that points to it */
	const char *link_register; /* has the return address at an entry; NULL if the stack has */
	unsigned int kernel_arguments; /* how many arguments the kernel passes in registers */
	bool is_sysv_x86;	       /* arguments follow the System V x86 convention */
	bool kprobes_come_first;       /* at an entry, before ftrace; so at the return, after it */
	bool traps_are_traced; /* a breakpoint's trap runs in the context that it interrupts */
	bool has_bpf;	       /* kft's BPF programs run here */
	const char *current_task[3]; /* per-CPU variables that start with the running task */
	const char *probe_traps[14]; /* globs of the functions that enter and leave a probe */
	const char *clock_read;	     /* a traceable function that each event's timestamp calls */
	struct saved_register syscall_arguments[6];
	struct syscall_abi syscalls[2];		    /* by is_32_bit */
	struct renamed_syscall renamed_syscalls[3]; /* besides those of every architecture */
	uint64_t perf_registers;		    /* the sample_regs_user that unwinding needs */
	uint64_t perf_result;	     /* the sample_regs_intr for a kernel function's result */
	uint8_t breakpoint_size;     /* the bp_len of a breakpoint on an instruction */
	uint8_t syscall_result;	     /* the DWARF register with a system call's result */
	uint8_t syscall_size;	     /* the length of the system call instruction */
	struct unwind_abi unwind[2]; /* by is_32_bit */
	/* The %REG for each DWARF register number, by is_32_bit. */
	const char *dwarf_registers[2][MAX_DWARF_REGISTERS];
};

/* The architectures that have tables. NULL ends the list. */
extern const struct arch *const known_archs[];
/* The architecture that kft was built for. */
extern const struct arch *const host_arch;

/* The architecture that the last word of `uname` names, or the host's if kft knows no such one. */
const struct arch *arch_of_uname(const char *uname);
/* "sys_read" if `symbol` is the host's entry point for it, such as __x64_sys_read; else NULL. */
const char *arch_syscall_name(const char *symbol);
