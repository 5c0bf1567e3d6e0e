/* A task event or stack sample, from perf or /proc. IDs are in kft's own PID namespace. */
#pragma once

#include "elf/unwinder.h"

enum sample_type {
	SAMPLE_STACK,
	SAMPLE_STACKS_LOST, /* on this CPU, from this time to `lost_until` */
	SAMPLE_TASK,	    /* a new task, or with `from_proc` an existing one */
	SAMPLE_GLOBAL_ID,   /* the global ID of the task that `tid` just created */
	SAMPLE_EXIT,
	SAMPLE_RENAME,
	SAMPLE_EXEC_BEGIN, /* the old mappings are gone, but the old registers remain */
	SAMPLE_EXEC_END,
	SAMPLE_MAP,
	SAMPLE_TASKS_LOST, /* like SAMPLE_STACKS_LOST, for the types between */
	SAMPLE_PROBE_HIT,  /* from ftrace: a user probe's record, whose addresses need names */
	SAMPLE_TIMED,	   /* a SAMPLE_STACK with kernel frames */
	SAMPLE_TIMED_LOST,
	SAMPLE_BLOCKED, /* see blocked.h */
};

struct sample {
	enum sample_type type;
	uint64_t ts;
	uint64_t order; /* breaks ties between equal timestamps */
	int cpu;
	int pid;
	int tid;
	int global_tid; /* if the record has it */
	bool from_proc;
	bool wanted;	   /* with `from_proc`: the task is a target */
	bool has_mappings; /* with `from_proc`: all the process's mappings follow */
	union {
		struct {
			int pid;
			int tid;
		} parent;
		struct {
			int type;    /* the ID of the sampled event */
			uint64_t ip; /* where a probe was hit; otherwise not meaningful */
			struct user_sample user;
			struct sample *lender; /* owns `user.outer`; or NULL */
			size_t borrowers;
			const uint64_t *frames; /* SAMPLE_TIMED */
			size_t depth;
		} stack;
		struct mapping mapping;
		uint64_t lost_until;
		unsigned char *record; /* in a page that the merge has not reached yet */
		uint64_t lost;	       /* SAMPLE_TIMED_LOST */
	};
	char comm[16];
	uint64_t data[]; /* storage for the pointers above */
};

/* A lender is freed only after its last borrower. Free them all on the same thread. */
void sample_free(struct sample *sample);
