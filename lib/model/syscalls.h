/* Pairs the records of system calls, task by task. */
#pragma once

#include "base/map.h"
#include "model/syscall.h"
#include "stream/syscall_record.h"

struct model;

struct syscalls {
	struct map signatures; /* by type */
	struct map callers;    /* by tid */
	struct caller *recent;
	uint64_t count; /* of entries */
};

void syscalls_release(struct syscalls *syscalls);

static inline bool is_syscall_record(const struct format *format)
{
	return format && format->id >= SYSCALL_TYPE_ENTRY && format->id <= SYSCALL_TYPE_MORE &&
	       str_eq(format->system, OWN_SYSTEM);
}

/* Whether it is the entry of a call that the task made while it was traced. */
bool is_timely_entry(const struct payload *payload);
/* Whether it is of an execve, or is data that may be one's. */
bool is_exec_record(const struct event *event);

/* False if the format is not that of an entry. */
bool signature_read(struct signature *signature, const struct format *format);
/* Adds the formats of the records that are the same for every call. */
int syscall_formats_add(struct formats *formats, struct error *err);

/* Takes a record for which is_syscall_record() holds, and gives the model's sink its events. */
void syscalls_take(struct model *model, const struct event *event);
/* Takes a record of tasks, after it has changed them. */
void syscalls_follow(struct model *model, const struct event *event);
/* Cuts the calls that are still open. */
void syscalls_end(struct model *model);
/* The call that the thread is in, or NULL. */
const struct syscall *syscalls_open(const struct syscalls *syscalls, int tid);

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
