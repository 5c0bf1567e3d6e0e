/*
 * How a sink sees a system call: as two EVENT_PLAIN events whose `syscall` is set. The first is the
 * entry, with the state SYSCALL_ENTERED. The second always follows, before the task's next entry,
 * and has any other state. It tells the whole call, so a sink may ignore the first. After an exec
 * from a thread, the second has another task than the first. syscall/print.h prints one.
 */
#pragma once

#include "event/event.h"
#include "format/syscall_record.h"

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
	struct event_header start;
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

static inline bool is_syscall_record(const struct format *format)
{
	return format && format->id >= SYSCALL_TYPE_ENTRY && format->id <= SYSCALL_TYPE_MORE &&
	       str_eq(format->system, OWN_SYSTEM);
}

static inline unsigned int syscall_record_flags(const struct payload *payload)
{
	return (unsigned int)payload_number_at(payload, offsetof(struct syscall_record, flags), 2);
}

/* Whether it is the entry of a call that the task made while it was traced. */
bool is_timely_entry(const struct payload *payload);
/* Whether it is of an execve, or is data that may be one's. */
bool is_exec_record(const struct event *event);

/* False if the format is not that of an entry. */
bool signature_read(struct signature *signature, const struct format *format);
/* Adds the formats of the records that are the same for every call. */
int syscall_formats_add(struct formats *formats, struct error *err);

/* Reads the piece at the start of `data`, and moves past it. False at the end. */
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
