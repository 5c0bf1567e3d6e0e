/* Tables that assign a decoder to each argument. A call_row takes priority over a type_row. */
#pragma once

#include "syscall/decoder.h"

/* Arguments are matched by position, because their names vary between kernels. */
struct call_row {
	const char *calls; /* space-separated names; NULL ends the table */
	const struct decoder *args[SYSCALL_MAX_ARGS];
	const struct decoder *result;
};

/* Matches an argument by its type, as written in the kernel's event format. */
struct type_row {
	const char *type; /* NULL ends the table */
	const struct decoder *decoder;
};

extern const struct call_row file_calls[], memory_calls[], process_calls[], signal_calls[];
extern const struct call_row socket_calls[], time_calls[];
extern const struct type_row file_types[], process_types[], signal_types[], time_types[];

/* Decoders that several tables share. */
extern const struct decoder as_signal, as_info_out, as_cloexec_nonblock, as_two_fds_out;
extern const struct decoder as_timespec, as_time_in, as_two_times_in, as_timeval_in;
extern const struct decoder as_address_in, as_address_out, as_family, as_socket_level;
extern const struct decoder as_message_in, as_message_out, as_messages_in, as_messages_out;
extern const struct decoder as_message_flags;
