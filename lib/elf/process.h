/* The processes that exist, and the last few that did: samples may still be on their way. */
#pragma once

#include "elf/jit.h"
#include "elf/space.h"

#define MAX_EXITED 1024

struct process {
	int pid;
	struct map threads; /* a set of ids */
	bool is_known;	    /* or else it has no mappings here */
	struct space *space;
	struct jit *jit;      /* NULL until it is needed */
	uint64_t exit_number; /* counted from 1; 0 while it runs */
};

struct processes {
	struct map by_pid;
	int exited[MAX_EXITED]; /* a ring */
	uint64_t exit_count;
};

struct process *processes_find(const struct processes *all, int pid);
void processes_task(struct processes *all, int pid, int tid, int parent);
void processes_exit(struct processes *all, int pid, int tid);
void processes_release(struct processes *all);
