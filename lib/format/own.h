/* kft's own records. They are ordinary events with format descriptions, in ordinary pages. */
#pragma once

#include "base/prototype.h"
#include "base/user_frame.h"
#include "format/format.h"
#include "format/role.h"

#define OWN_SYSTEM "kft"
/* A probe named stack_N in that system exists only to take the stack of a graphed call. */
#define OWN_STACK_PROBE "stack_"
/* The probes in that system that capture a graph's arguments and return values. */
#define OWN_ENTRY_PROBE "entered"
#define OWN_RETURN_PROBE "returned"

/* A probe named where_N in that system has operands of --where. That of index N is the field wN. */
#define OWN_WHERE_PROBE "where_"
#define OWN_WHERE_FIELD "w"
#define OWN_AT_RETURN                                                                    \
	"at_return"	  /* a field that marks a return, even if no return probe saw it \
			   */
#define OWN_KEY_FIELD "k" /* likewise, for the probe arguments of --by */
/*
 * The uprobes in that system that stand for the calls of a program's functions, each with a number
 * after its name. The model turns their hits into the events of the kernel's tracers.
 */
#define OWN_CALL_PROBE "call_" /* at the entry, where returns are not probed */
#define OWN_ENTER_PROBE "enter_"
#define OWN_ROOT_PROBE "root_" /* the same for a function of -G */
#define OWN_LEAVE_PROBE "leave_"
/* Their fields. Each may be missing. */
#define OWN_CALL_CALLER "kft_caller"
#define OWN_CALL_SP "sp"
#define OWN_CALL_GOROUTINE "g"
#define OWN_CALL_STACK_TOP "top" /* of a goroutine, whose stack moves as it grows */
#define OWN_CALL_RESULT "retval"
/* The probe in that system that gives a new task's cgroup, and its ids in PID namespaces. */
#define OWN_BIRTH_PROBE "born"

/* The kernel assigns the lowest free event id, so it never reaches these. */
enum {
	OWN_TYPE_TASK = 0xff00,
	OWN_TYPE_COMM,
	OWN_TYPE_MMAP,
	OWN_TYPE_USER_STACK,
	OWN_TYPE_VALUES,
	OWN_TYPE_MARK,
	OWN_TYPE_WAKEUP, /* no record has it */
	OWN_TYPE_CGROUP,
	OWN_TYPE_TALLY,
	OWN_TYPE_SAMPLE = 0xff10,
	OWN_TYPE_BLOCKED,
	OWN_TYPE_PART,
	OWN_TYPE_SLOW_CALL,
};

/* A task that existed before the trace began, as /proc showed it. */
struct own_task {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	int32_t pid;
	uint32_t role;
	char comm[16];
};

/* A rename other than by exec or, with `from_proc`, the name of a task that was already running. */
struct own_comm {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	int32_t pid;
	uint32_t from_proc;
	char comm[16];
};

/* The longest path that fits in the smallest page. */
#define OWN_PATH_MAX 3968

/* Where a task is from now on. The record ends with the cgroup's path, which is "" if unknown. */
struct own_cgroup {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	int32_t ns_tid;
	uint32_t path_place;
	char path[OWN_PATH_MAX];
};

/* An executable mapping. The record ends with the path. */
struct own_mmap {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	int32_t pid;
	uint32_t from_proc;
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	uint32_t filename_place;
	char filename[OWN_PATH_MAX];
};

/* A user stack. It precedes its event in the same buffer, and ends with its last frame. */
struct own_user_stack {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	uint32_t end;
	uint32_t frames[MAX_USER_DEPTH]; /* by their numbers in the recording */
};

/*
 * A call's arguments or return value. It precedes the graph's entry or exit, and ends with its
 * last value. It has no values if the probe missed the call.
 */
struct own_values {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	uint64_t values[MAX_ARGS];
};

/* A record that has the fields `size` and `caller` ends with a kernel stack of at most this depth.
 */
#define OWN_STACK_DEPTH 128

/* A timed sample. Its kernel stack is empty if the task was in its own code. */
struct own_sample {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	uint64_t depth;
	uint64_t frames[OWN_STACK_DEPTH];
};

enum blocked_state {
	BLOCKED_AT_END = 1 << 0, /* of the run; or else at its start */
	BLOCKED_UNINTERRUPTIBLE = 1 << 1,
	BLOCKED_ENTRY_FOLLOWS = 1 << 2, /* if it is in a system call, a record of that comes next */
};

/* A sleeping task, as /proc showed it. */
struct own_blocked {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	uint64_t age; /* at the start: it has slept for at least this long */
	uint32_t state;
	char call[36];	/* at the end: the system call that it is in, or "" */
	char file[256]; /* that call's descriptor, like "fd: 3</path>"; or "" */
	uint64_t depth;
	uint64_t frames[OWN_STACK_DEPTH];
};

/* Events or calls that the kernel has counted, which are alike in all that the run asks about. */
struct event_tally {
	uint64_t count;
	uint64_t sum, min, max; /* of their durations, if they are timed */
	bool is_cut;		/* they are calls whose end was not seen */
};

/* Only in a live run. A key that the run does not ask for means nothing. */
struct own_tally {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t common_tid; /* 0 */
	int32_t pid, tid, cpu;
	int32_t event_type; /* unless it has a function */
	uint64_t func;
	char comm[16];
	struct event_tally tally;
};

/* What a mark in a filtered copy tells the model to do. */
enum mark_kind {
	MARK_HIDE,  /* the next record is only context for others */
	MARK_HOLD,  /* the next record is an entry that waits for a MARK_SHOW */
	MARK_SHOW,  /* deliver the task's oldest such entry */
	MARK_ENTER, /* begin a call whose entry is cut. Values: function, caller, arguments. */
	MARK_CUT,   /* end the task's innermost call, whose exit is cut. Value: function. */
	MARK_SPLIT, /* the time split of the next call to end: five times, then flags */
	MARK_CUT_SYSCALL, /* end the task's system call, whose exit is cut */
	MARK_EXEC,	  /* the task swaps ids with its dead leader. Value: the leader's id. */
};

/* `ts`, `cpu` and `comm` are those of the event that it stands for. It ends with the last value. */
struct own_mark {
	uint16_t type;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t tid;
	uint32_t kind;
	int32_t cpu;
	uint64_t ts;
	char comm[16];
	uint64_t values[2 + MAX_ARGS];
};

/* The format of marks, which is added if it is missing. NULL if another format has its id. */
const struct format *own_mark_format(struct formats *formats);
/* The same for sched_wakeup. One that is added has only the fields that name the task. */
const struct format *own_wakeup_format(struct formats *formats);
/* Gives the mark in this machine's byte order, and returns the number of its values. */
size_t own_mark_read(const struct payload *payload, struct own_mark *mark);
/* Converts the mark to the byte order of `machine`, and returns the size of its record. */
uint32_t own_mark_encode(const struct machine *machine, struct own_mark *mark, size_t values);
/* Fills in the record, in the byte order of `machine`, and returns its size. `path` may be NULL. */
uint32_t own_cgroup_encode(const struct machine *machine, struct own_cgroup *record, int tid,
			   int ns_tid, const char *path);
/* Gives `state`, `call` and `file`. */
void own_blocked_read(const struct payload *payload, struct own_blocked *blocked);
bool own_is(const struct format *format, const char *name);
/* The display name of an internal record, such as "exec" for kft:exec; or NULL. */
const char *own_shown_name(const struct format *format);
bool own_has_stack(const struct format *format);
bool own_is_where_probe(const struct format *format);
bool own_is_stack_probe(const struct format *format);
const struct format *own_tally_format_add(struct formats *formats, struct error *err);
int own_formats_add(struct formats *formats, struct error *err);
/* `fields` are the lines after the common ones, and `print` is the print format. */
const struct format *own_format_add(struct formats *formats, const char *name, int type,
				    const char *fields, const char *print, struct error *err);
