/* What the model hands to filters and views: records, with their tasks and calls worked out. */
#pragma once

#include <sys/queue.h>

#include "base/prototype.h"
#include "base/vec.h"
#include "event/annotations.h"
#include "format/own.h"
#include "format/record.h"

/* Where and when something happened. */
struct event_header {
	uint64_t ts;
	int cpu;
	uint8_t flags;
	uint8_t preempt_count;
	const struct instance *instance; /* or NULL */
	uint64_t record;		 /* its number in the trace, from 1; 0 if it has none */
};

/* The registers that a function was called with, where the kernel records them. */
struct call_args {
	size_t count;
	uint64_t values[MAX_ARGS];
};

/* A stack, innermost frame first. */
struct stack {
	uint64_t record; /* of a call's: the number of the probe's record that brought it */
	size_t depth;
	bool user_only; /* no kernel stack was taken */
	enum user_stack_end user_end;
	size_t user_depth; /* after `depth` addresses come this many numbers of user frames */
	uint64_t frames[];
};

enum call_state {
	CALL_OUTSIDE,
	CALL_PRUNED, /* with all that it calls */
	CALL_HELD,   /* it may yet show */
	CALL_SHOWN
};

/* What a reader's query makes of a call. */
struct placing {
	enum call_state state;
	int level;
	bool start_cut;
};

/* A call that has begun and not yet ended. */
struct call {
	struct event_header start;
	uint64_t func;	 /* 0 while it is not known, because the entry was lost */
	uint64_t caller; /* or 0 */
	int depth;	 /* the kernel's count, which skips levels when others graph too */
	bool entry_lost;
	bool args_missing; /* a probe was to give them, and did not */
	/* The filter's. */
	enum call_state state;
	int level; /* among the calls that are kept, from 1 */
	struct placing narrowed;
	struct stack *stack; /* the model's; NULL if it has none, or none yet */
	struct call_args args;
};

struct task {
	int tid;
	int pid; /* 0 if it is not known */
	char comm[16];
	bool named; /* or else `comm` is a placeholder */
	unsigned int role;
	uint64_t birth; /* with `tid`, it tells a task from an earlier one that had the id */
	struct {
		VEC(struct call);
	} calls; /* outermost first */

	struct own_task recorded; /* the recorder's: as its file last described the task */

	/* For a reader's query: where the task was last within it, and by which name. */
	struct {
		struct event_header last;
		char comm[16];
		bool holds_calls;
	} narrowed;

	/* The model's. */
	uint64_t event_gaps; /* how many the tasks had when it got its name */
	TAILQ_ENTRY(task) in_calls, in_cpu_buffer;
	const struct cpu_buffer *cpu_buffer; /* of its last call record */
	struct event_header last;
	uint64_t losses; /* how many the trace had at that time */
	uint64_t death;	 /* its number among the tasks that have exited, or 0 */
	uint32_t too_deep;
	/* For each context_level(), a stack that was taken just before its call's entry. */
	struct early_stack {
		uint64_t func;
		struct stack *stack;
	} early[4];
};

enum event_kind {
	EVENT_PLAIN,	/* a tracepoint or a probe */
	EVENT_FUNCTION, /* from the function tracer; `call` is on no task's stack */
	/* Each EVENT_ENTER has its EVENT_LEAVE, and a task's calls nest, whatever was lost. */
	EVENT_ENTER,
	EVENT_LEAVE,
	EVENT_STACKED, /* a call has got its stack after its entry; the filter does not pass it on
			*/
	EVENT_LOST,    /* it has no task */
};

/* It and all that it points at last only for the call that delivers it. */
struct event {
	enum event_kind kind;
	struct event_header at;
	struct task *task;
	struct payload payload; /* EVENT_PLAIN; `format` is NULL for an unknown type */
	struct call *call;
	const struct stack *stack;	/* or NULL */
	const struct stack *user_stack; /* or NULL; only a file of trace-cmd's has them */
	const char *task_event;		/* for a record of tasks or mappings, shown as kft:NAME */
	const struct syscall *syscall;	/* or NULL; see model/syscall.h */
	const struct call_args
		*probed; /* a call's values, where a probe is to give them; or NULL */
	uint64_t lost;
	/* EVENT_LEAVE */
	bool exit_lost; /* so there is no duration; `at` is the last sign of the task */
	bool has_retval;
	bool retval_missing; /* it was asked for, and is not known */
	uint16_t error;	     /* what --errors takes the value for, whatever its type; or 0 */
	uint64_t duration;
	uint64_t retval;
	const struct time_split *split; /* or NULL */
	const struct repeat *repeat;	/* or NULL */
};

/* A consumer of events. It is the first member of the consumer's own struct. */
struct sink {
	void (*event)(struct sink *sink, const struct event *event);
	/* No event up to `until` is still to come. UINT64_MAX ends the trace. */
	void (*settle)(struct sink *sink, uint64_t until);
	void (*free)(struct sink *sink);
};
