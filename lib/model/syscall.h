/*
 * How a sink sees a system call: as two EVENT_PLAIN events whose `syscall` is set. The first is the
 * entry, with the state SYSCALL_ENTERED. The second always follows, before the task's next entry,
 * and has any other state. It tells the whole call, so a sink may ignore the first. After an exec
 * from a thread, the second has another task than the first. syscall/print.h prints one.
 */
#pragma once

#include "model/event.h"

#define SYSCALL_MAX_ARGS 6

enum syscall_state {
	SYSCALL_ENTERED,
	SYSCALL_RETURNED,
	SYSCALL_NO_RETURN, /* it ends the task, as exit does */
	SYSCALL_CUT,	   /* its exit was lost, or the trace ended first */
};

/* One for each kind of call. It lasts as long as the model. */
struct signature {
	const char *name;   /* "openat"; needs no escaping, in a terminal or in JSON */
	uint32_t long_size; /* the calling program's */
	size_t count;
	const struct field *args; /* their names and types */

	/* For lib/syscall to remember what it chose. */
	bool has_decoders;
	const struct decoder *decoders[SYSCALL_MAX_ARGS];
	const struct decoder *result;
};

/* Bytes of the program's memory and names of its files, as stream/syscall_record.h lays them out.
 */
struct syscall_data {
	const unsigned char *bytes;
	size_t len;
};

struct syscall {
	struct signature *signature;
	enum syscall_state state;
	int nr;
	struct moment start;
	bool start_unknown; /* it began before the trace did, so there is no duration */
	uint64_t duration;  /* 0 unless syscall_has_duration() */
	int64_t ret;	    /* with SYSCALL_RETURNED */
	uint64_t args[SYSCALL_MAX_ARGS];
	const struct stack *stack; /* the entry's, or NULL */
	struct payload entry;	   /* the entry's record, with a field for each argument */
	struct syscall_data at_entry, at_exit;
};

static inline bool syscall_has_duration(const struct syscall *call)
{
	return call->state == SYSCALL_RETURNED && !call->start_unknown;
}

/* The errno that it returned, or 0. */
static inline int syscall_error(const struct syscall *call)
{
	return call->state == SYSCALL_RETURNED && call->ret < 0 && call->ret >= -4095
		       ? (int)-call->ret
		       : 0;
}
