/* kft's own records. They are ordinary events with format descriptions, in ordinary pages. */
#pragma once

#include "base/prototype.h"
#include "base/user_frame.h"
#include "format/format.h"

#define OWN_SYSTEM "kft"
/* A probe named stack_N in that system exists only to take the stack of a graphed call. */
#define OWN_STACK_PROBE "stack_"
/* The probes in that system that capture a graph's arguments and return values. */
#define OWN_ENTRY_PROBE "entered"
#define OWN_RETURN_PROBE "returned"

/* The kernel assigns the lowest free event id, so it never reaches these. */
enum {
	OWN_TYPE_TASK = 0xff00,
	OWN_TYPE_COMM,
	OWN_TYPE_MMAP,
	OWN_TYPE_USER_STACK,
	OWN_TYPE_VALUES,
};

/* A task's role in the run. A new task inherits its parent's. */
enum task_role {
	ROLE_TRACED = 1 << 0,
	ROLE_WITH_THREADS = 1 << 1,
	ROLE_WITH_CHILDREN = 1 << 2,
	ROLE_BEFORE_EXEC = 1 << 3, /* it will exec the command, but still runs kft's code */
	ROLE_KFT = 1 << 4,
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

bool own_is(const struct format *format, const char *name);
/* The display name of an internal record, such as "exec" for kft:exec; or NULL. */
const char *own_shown_name(const struct format *format);
bool own_is_stack_probe(const struct format *format);
int own_formats_add(struct formats *formats, struct error *err);
/* `fields` are the lines after the common ones, and `print` is the print format. */
const struct format *own_format_add(struct formats *formats, const char *name, int type,
				    const char *fields, const char *print, struct error *err);
