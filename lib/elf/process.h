/* The unwinder's state. Exited processes are kept for a while, as samples can arrive late. */
#pragma once

#include "elf/jit.h"
#include "elf/space.h"

#define MAX_EXITED 1024

struct process {
	int pid;
	struct map threads; /* a set of tids */
	bool is_known;	    /* all of its mappings are known; if false, `space` is empty */
	struct space *space;
	struct jit *jit;      /* NULL until it is needed */
	uint64_t exit_number; /* counted from 1; 0 while it runs */
};

struct unwinder {
	struct map processes;	/* by pid */
	int exited[MAX_EXITED]; /* a ring of the latest pids to exit */
	uint64_t exit_count;
	struct images images;
	struct dict names;  /* the strings that frames point to */
	struct dict frames; /* of struct numbered_frame, in the order of their numbers */
	struct map locations;
	time_t started;
};

static inline struct process *process_find(const struct unwinder *unwinder, int pid)
{
	return map_get(&unwinder->processes, (uint64_t)pid);
}
