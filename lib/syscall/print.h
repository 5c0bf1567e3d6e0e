/* Prints a system call's decoded arguments and result, as terminal-safe text or valid JSON. */
#pragma once

#include "base/object.h"
#include "base/writer.h"
#include "event/syscall.h"

/* `dfd: CWD, filename: /etc/hosts, flags: CLOEXEC`, without the parentheses. */
void syscall_print_args(struct buf *out, const struct syscall *call);
/* `3`, `-1 ENOENT (No such file or directory)`, or `?` for a call that did not return. */
void syscall_print_result(struct buf *out, const struct syscall *call);

/*
 * One argument, or DATUM_NULL if the call has none of that name. An integer is a number, and the
 * rest is text as syscall_print_args() has it, in `scratch`. With `bare_strings`, a whole string is
 * its own bytes, without quotes or escapes.
 */
struct datum syscall_arg_datum(const struct syscall *call, const char *name, bool bare_strings,
			       struct buf *scratch);

/* The arguments by name, as an object with its braces. */
void syscall_json_args(struct buf *out, const struct syscall *call);
/* The `fields` of a kft:syscall event: name, args, ret, duration and the rest. */
void syscall_describe(struct object *object, const struct syscall *call);

/* `KILL`, `RT_2` or, for an invalid signal, its number. */
void print_signal_name(struct buf *out, uint64_t signal);

/* Print `name(arguments)` and ` = result` respectively, in colour if `out` asks for it. */
void syscall_print_call(struct writer *out, const struct syscall *call);
void syscall_print_ending(struct writer *out, const struct syscall *call);
