/* What the model hands to the stages: records, with their tasks and calls worked out. */
#pragma once

#include <sys/queue.h>

#include "base/prototype.h"
#include "base/vec.h"
#include "event/annotations.h"
#include "format/own.h"
#include "format/record.h"

/* No kernel's return stack is this deep. Calls below it are counted as too deep. */
#define MAX_CALL_DEPTH 512
#define COMM_SIZE 16

/* Where and when something happened. */
struct event_header {
	uint64_t ts;
	int cpu;
	uint8_t flags;
	uint8_t preempt_count;
	const struct instance *instance; /* or NULL */
	uint64_t record; /* the number, from 1, of the record that caused the event */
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

enum call_origin {
	CALL_OF_KERNEL,
	CALL_OF_PROGRAM,
	CALL_OF_PROGRAM_ROOT, /* a function that -G chose */
};

/* A call that has begun and not yet ended. It stays at one address until it ends. */
struct call {
	struct event_header start;
	uint64_t func;	 /* 0 while it is not known, because the entry was lost */
	uint64_t caller; /* or 0 */
	int depth;	 /* the kernel's count, which skips levels when others graph too */
	uint8_t origin;	 /* enum call_origin */
	/* If its goroutine sleeps, it is cut, and ends later as a call with a lost entry. */
	bool in_goroutine;
	bool entry_lost;
	bool args_missing;   /* a probe was to give them, and did not */
	struct stack *stack; /* NULL if it has none, or none yet */
	struct call_args args;
};

struct call_list {
	VEC(struct call *);
};

/* Where a program's call is on its stack. */
struct program_frame {
	uint64_t sp;	    /* at its entry; 0 if it is not known */
	uint64_t goroutine; /* or 0 */
};

struct task {
	int tid;
	int pid; /* 0 if it is not known */
	char comm[COMM_SIZE];
	bool named; /* or else `comm` is a placeholder */
	unsigned int role;
	int ns_tid; /* its id in its own PID namespace; 0 in the first, or if it is not known */
	const char *cgroup;  /* the path, at one address for all tasks; NULL if it is not known */
	uint64_t birth;	     /* the number of the record that gave its id a new owner, or 0 */
	uint64_t death;	     /* its number among the tasks that have exited, or 0 */
	uint64_t event_gaps; /* tasks->event_gaps when comm was last set */
	struct slot *slots;  /* the stages' private data: see event/sink.h */

	/* Private to the model. */
	bool is_gone;		/* it has exited, and left its CPU for the last time */
	size_t open;		/* how many of `calls` are in use */
	struct call_list calls; /* outermost first */
	struct call_list held;	/* entries that wait for a MARK_SHOW, oldest first */
	struct {
		VEC(struct program_frame);
	} program_frames; /* one for each of the outermost calls that are a program's */
	TAILQ_ENTRY(task) in_calls, in_cpu_buffer;
	const struct cpu_buffer *cpu_buffer; /* of its last call record */
	struct event_header last;
	uint64_t losses; /* how many the trace had at that time */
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
	EVENT_STACKED, /* a probe has given `call` its stack after its entry; no output gets this */
	EVENT_LOST,    /* it has no task */
	EVENT_RECORD,  /* for an output that needs records, in place of all the others */
};

/* Why an event is not wanted. A later stage drops it, so that those between still see it. */
enum exclusion {
	EXCLUDED_BY_NAME = 1 << 0, /* of its function or event */
	EXCLUDED_BY_TASK = 1 << 1,
	EXCLUDED_BY_CPU = 1 << 2,
	EXCLUDED_BY_TIME = 1 << 3,
	EXCLUDED_AS_COPY = 1 << 4, /* of an event that is held or dropped, for --stop-on to see */
};

/* An EVENT_RECORD's bytes. The event has no task if `record` marks a loss. */
struct raw_event {
	enum event_kind kind;
	const struct record *record;
	struct record stack, user_stack; /* those that trail it; `data` is NULL for none */
};

/* It and all that it points at last only for the call that delivers it. */
struct event {
	enum event_kind kind;
	unsigned int excluded;
	struct event_header at;
	const struct task *task;
	const char *comm;	/* COMM_SIZE bytes: the task's name then, as events may be held */
	struct payload payload; /* EVENT_PLAIN; `format` is NULL for an unknown type */
	const struct call *call;
	const struct stack *stack;	/* or NULL */
	const struct stack *user_stack; /* or NULL; only a file of trace-cmd's has them */
	const char *task_event;		/* for a record of tasks or mappings, shown as kft:NAME */
	const struct syscall *syscall;	/* or NULL; see event/syscall.h */
	const struct call_args *probed; /* a call's values, if a probe is to give them; or NULL */
	bool is_trigger;		/* live only: the kernel has matched it with --stop-on */
	const struct raw_event *raw;
	uint64_t lost;
	/* If set, this EVENT_PLAIN or EVENT_FUNCTION stands for many, and has only their keys. */
	const struct event_tally *tally;
	const struct explanation *explanation; /* for `explain`; the event has nothing else */
	/* For --off-cpu: the task was off a CPU until now, for `duration`, at `stack`. */
	bool is_off_cpu;
	const struct part *waker; /* or NULL */
	/* EVENT_LEAVE */
	bool exit_lost; /* so there is no duration; `at` is the last sign of the task */
	bool has_retval;
	bool retval_missing; /* it was asked for, and is not known */
	uint16_t error;	     /* what --errors takes the value for, whatever its type; or 0 */
	uint64_t duration;
	uint64_t retval;
	const struct time_split *split; /* or NULL */
	const struct repeat *repeat;	/* or NULL */
	const struct parts *waits;	/* in a slow tree, the call's long waits; or NULL */
	uint64_t folded; /* how many calls and events --fold has left out of this root's tree */
};

static inline size_t stack_size(const struct stack *stack)
{
	return sizeof(*stack) + (stack->depth + stack->user_depth) * sizeof(*stack->frames);
}
