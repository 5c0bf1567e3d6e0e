/*
 * A sink receives a system call as two EVENT_PLAIN events with `syscall` set. The first is the
 * entry, in state SYSCALL_ENTERED. The second, in any other state, always comes before the task's
 * next entry. It describes the whole call, so a sink may ignore the first. If a non-leader thread
 * execs, the two events have different tasks. syscall/print.h prints a call.
 */
#pragma once

#include "event/event.h"
#include "format/syscall_record.h"

#define SYSCALL_MAX_ARGS 6

enum syscall_state {
	SYSCALL_ENTERED,
	SYSCALL_RETURNED,
	SYSCALL_NO_RETURN, /* the call ends the task, like exit */
	SYSCALL_CUT,	   /* its exit was lost, or the trace ended first */
};

/* One per system call. Valid for the lifetime of the model. */
struct signature {
	const char *name;   /* "openat"; needs no escaping, in a terminal or in JSON */
	uint32_t long_size; /* sizeof(long) in the calling program */
	const struct syscall_abi *abi;
	size_t count;
	const struct field *args; /* their names and types */

	/* Cached by signature_decode(). */
	bool has_decoders;
	const struct decoder *decoders[SYSCALL_MAX_ARGS];
	const struct decoder *result;
};

/* Copied user memory and file paths, in the layout of format/syscall_record.h. */
struct syscall_data {
	const unsigned char *bytes;
	size_t len;
};

struct record_numbers {
	VEC(uint64_t);
};

struct syscall {
	struct signature *signature;
	enum syscall_state state;
	int nr;
	struct event_header start;
	bool start_unknown; /* entered before the trace began, so there is no duration */
	bool is_found;	    /* in progress when kft looked, so its entry record has no memory */
	bool is_at_end;	    /* kft looked as the run ended, and not as it started */
	uint64_t duration;  /* 0 unless syscall_has_duration() */
	int64_t ret;	    /* valid in SYSCALL_RETURNED */
	uint64_t args[SYSCALL_MAX_ARGS];
	const struct stack *stack; /* the entry's, or NULL */
	struct payload entry;	   /* the entry's record, with a field for each argument */
	struct syscall_data at_entry, at_exit;
	struct record_numbers records; /* those that the model needs in order to rebuild it */
};

static inline bool syscall_has_duration(const struct syscall *call)
{
	return call->state == SYSCALL_RETURNED && !call->start_unknown;
}

/* Returns the call's errno, or 0 if it did not fail. */
static inline int syscall_error(const struct syscall *call)
{
	return call->state == SYSCALL_RETURNED && call->ret < 0 && call->ret >= -4095
		       ? (int)-call->ret
		       : 0;
}

static inline bool is_syscall_record(const struct format *format)
{
	return format && format->id >= SYSCALL_TYPE_ENTRY && format->id <= SYSCALL_TYPE_MORE &&
	       str_eq(format->system, OWN_SYSTEM);
}

static inline unsigned int syscall_record_flags(const struct payload *payload)
{
	return (unsigned int)payload_number_at(payload, offsetof(struct syscall_record, flags), 2);
}

/* True for an entry record that was written at the entry, not held back or written at the exit. */
bool is_timely_entry(const struct payload *payload);
/* True for an execve entry, and for a data record, which may belong to one. */
bool is_exec_record(const struct event *event);

/* Returns false if `format` is not that of a system call entry. */
bool signature_read(struct signature *signature, const struct format *format);
/* Adds the exit and data record formats, which all system calls share. */
int syscall_formats_add(struct formats *formats, struct error *err);

/* Reads the next piece from `data`, and advances past it. Returns false at the end. */
static inline bool piece_next(const struct machine *machine, struct syscall_data *data,
			      struct piece *piece, const unsigned char **bytes)
{
	if (data->len < sizeof(*piece))
		return false;
	*piece = (struct piece){data->bytes[0], data->bytes[1],
				(uint16_t)machine_number(machine, data->bytes + 2, 2, false)};
	if (piece->len > data->len - sizeof(*piece))
		return false;
	*bytes = data->bytes + sizeof(*piece);
	*data = (struct syscall_data){*bytes + piece->len, data->len - sizeof(*piece) - piece->len};
	return true;
}
