/* Pairs entries with exits for each task, since tasks sleep and move between CPUs. */
#pragma once

#include "base/map.h"
#include "event/event.h"

/* No kernel's return stack is this deep. Calls below it are counted as too deep. */
#define MAX_CALL_DEPTH 512

struct calls {
	struct sink *sink;
	TAILQ_HEAD(, task) open;  /* the tasks that are in a call */
	struct map by_cpu_buffer; /* a list of those for each CPU buffer, so that a loss need not
				     visit all */
	uint64_t losses;
	uint64_t too_deep; /* calls that the kernel had no room to trace */
};

void calls_init(struct calls *calls, struct sink *sink);
void calls_release(struct calls *calls);
/* Takes over the call's stack. */
void calls_enter(struct calls *calls, struct task *task, const struct cpu_buffer *cpu_buffer,
		 const struct call *call);
/* `leave` lacks only its call. `too_deep` is the task's running count, from the record. */
void calls_leave(struct calls *calls, struct event *leave, const struct cpu_buffer *cpu_buffer,
		 uint64_t func, int depth, uint32_t too_deep);
/* Ends the task's calls, whose exits will not be seen. */
void calls_cut(struct calls *calls, struct task *task);
/* The same for every task that was last seen in a CPU buffer that has lost events; NULL means all.
 */
void calls_cut_cpu_buffer(struct calls *calls, const struct cpu_buffer *cpu_buffer);
