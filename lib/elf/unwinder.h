/*
 * Turns samples of a task's registers and stack into named frames. It follows every process's
 * mappings, so tell it of everything in time order. Ids are those of kft's own PID namespace.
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
	/* One or the other says which file it was. */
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
	const unsigned char *outer; /* the rest of it, if that is kept apart */
	size_t outer_size;
};

/* The sample_regs_user that it needs; 0 if it cannot unwind on this architecture. */
uint64_t unwinder_registers(void);

struct unwinder;

struct unwinder *unwinder_new(bool with_lines);
void unwinder_free(struct unwinder *unwinder);

/* A thread of `pid` that exists. Where pid is tid, it is a new process that copies `parent`'s
 * mappings, or has none if that is 0; whatever had its id before is forgotten. */
void unwinder_task(struct unwinder *unwinder, int pid, int tid, int parent);
/* A process is forgotten some time after its last thread has exited. */
void unwinder_exit(struct unwinder *unwinder, int pid, int tid);
/* Drops the mappings and the other threads. */
void unwinder_exec(struct unwinder *unwinder, int pid);
/* It is ignored unless the process is known. */
void unwinder_map(struct unwinder *unwinder, int pid, const struct mapping *mapping);
/* Whether it has all of the process's mappings. Otherwise it has none, and names nothing. */
bool unwinder_knows(const struct unwinder *unwinder, int pid);
/* For when records have been lost, so that any mapping may be out of date. */
void unwinder_forget(struct unwinder *unwinder);

/* Fills in the numbers of up to MAX_USER_DEPTH frames, innermost first. */
enum user_stack_end unwinder_unwind(struct unwinder *unwinder, const struct user_sample *sample,
				    uint32_t *frames, size_t *depth);
/* Equal frames have one number, counted from 0. A frame lasts as long as the unwinder. */
const struct user_frame *unwinder_frame(const struct unwinder *unwinder, uint32_t number);
