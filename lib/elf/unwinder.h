/*
 * Turns samples of a task's registers and stack into named frames. It tracks every process's
 * mappings, so call it in time order. Pids and tids are those of kft's PID namespace.
 */
#pragma once

#include "base/user_frame.h"

#define BUILD_ID_MAX 20

/* An executable mapping. It replaces whatever it overlaps. */
struct mapping {
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	const char *path; /* as the kernel gives it: "[vdso]", "//anon", "/a (deleted)", "" */
	/* The build ID identifies the file. Without one, the inode and the date do. */
	unsigned char build_id[BUILD_ID_MAX];
	size_t build_id_size;
	uint64_t inode;
	uint64_t date; /* when it was mapped, in nanoseconds since 1970; 0 for just now */
};

struct user_sample {
	int pid;
	bool is_32_bit;
	const uint64_t *regs;	    /* those of unwinder_registers(), lowest bit first */
	const unsigned char *stack; /* from the stack pointer up */
	size_t stack_size;
	const unsigned char *outer; /* the rest of the stack, if it is stored separately */
	size_t outer_size;
};

/* The sample_regs_user mask to give perf; 0 if kft cannot unwind on this architecture. */
uint64_t unwinder_registers(void);

struct unwinder;

/* What frames get from DWARF. */
enum frame_detail {
	FRAME_LINES = 1 << 0,
	FRAME_INLINED_CALLS = 1 << 1,
};

struct unwinder *unwinder_new(unsigned int details);
void unwinder_free(struct unwinder *unwinder);

/*
 * Adds a thread. If pid equals tid, it is a new process that replaces any earlier one with that
 * pid. It inherits the mappings of `parent`, or has none if `parent` is 0.
 */
void unwinder_task(struct unwinder *unwinder, int pid, int tid, int parent);
/* A process is forgotten some time after its last thread has exited. */
void unwinder_exit(struct unwinder *unwinder, int pid, int tid);
/* Drops the mappings and the other threads. */
void unwinder_exec(struct unwinder *unwinder, int pid);
/* Adds a mapping. It is ignored unless unwinder_knows() the process. */
void unwinder_map(struct unwinder *unwinder, int pid, const struct mapping *mapping);
/* True if all of the process's mappings are known. Otherwise none is, and frames get no names. */
bool unwinder_knows(const struct unwinder *unwinder, int pid);
/* Forgets every process. Call it after records are lost, as any mapping may be stale. */
void unwinder_forget(struct unwinder *unwinder);

/* Fills in the numbers of up to MAX_USER_DEPTH frames, innermost first. */
enum user_stack_end unwinder_unwind(struct unwinder *unwinder, const struct user_sample *sample,
				    uint32_t *frames, size_t *depth);
/* The name of the function at an address, or NULL. A return address is named by its call. */
const char *unwinder_function(struct unwinder *unwinder, int pid, uint64_t addr, bool is_return);
/* Equal frames have one number, counted from 0. A frame lasts as long as the unwinder. */
const struct user_frame *unwinder_frame(const struct unwinder *unwinder, uint32_t number);
/* The address of the function that contains `addr`; or `addr`, if none is known. */
uint64_t unwinder_function_start(struct unwinder *unwinder, int pid, uint64_t addr);
