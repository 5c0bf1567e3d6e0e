/* What perf events and /proc tell of tasks. Ids are those of kft's own PID namespace. */
#pragma once

#include "elf/unwinder.h"

enum sample_type {
	SAMPLE_STACK,
	SAMPLE_STACKS_LOST, /* on this CPU, from this time to `lost_until` */
	SAMPLE_TASK,	    /* a new thread or process, or with `from_proc` an old one */
	SAMPLE_GLOBAL_ID,   /* of the task that `tid` has just made */
	SAMPLE_EXIT,
	SAMPLE_RENAME,
	SAMPLE_EXEC_BEGIN, /* the old mappings are gone, but the registers are still the old ones */
	SAMPLE_EXEC_END,
	SAMPLE_MAP,
	SAMPLE_TASKS_LOST, /* likewise, any of the records above but stacks */
};

struct sample {
	enum sample_type type;
	uint64_t ts;
	uint64_t order; /* among those with one time */
	int cpu;
	int pid;
	int tid;
	int global_tid; /* where the record has it */
	bool from_proc;
	bool wanted;	   /* with `from_proc`: the task is a target */
	bool has_mappings; /* with `from_proc`: all of its process's come next */
	union {
		struct {
			int pid;
			int tid;
		} parent;
		struct {
			int type;    /* of the event that was hit */
			uint64_t ip; /* where a probe was hit; otherwise not meaningful */
			struct user_sample user;
			struct sample *lender; /* of `user.outer`, or NULL */
			size_t borrowers;
		} stack;
		struct mapping mapping;
		uint64_t lost_until;
	};
	char comm[16];
	uint64_t data[]; /* what the pointers above point at */
};

/* One that has lent its stack lasts until its borrowers are freed, by the same thread. */
void sample_free(struct sample *sample);
