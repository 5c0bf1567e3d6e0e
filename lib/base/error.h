/*
 * Error reporting: a message and a hint. A function that can fail takes a struct error. On failure
 * it fills that in and returns -1 or NULL. Only cmd/ prints errors.
 */
#pragma once

#include <errno.h>

#include "base/base.h"

enum exit_status {
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128, /* plus the signal's number */
};

struct error {
	int code; /* an errno value */
	enum exit_status status;
	char message[1024];
	char hint[1024]; /* may be empty, or several lines */
};

/* These macros evaluate to -1, so a failing function can `return error_set(...)`. */
#define error_set(err, code, ...) (error_fill(err, code, STATUS_FAILURE, __VA_ARGS__), -1)
/* A usage error: the command line would be wrong on any machine. */
#define error_usage(err, ...) (error_fill(err, EINVAL, STATUS_USAGE, __VA_ARGS__), -1)
/* Appends ": " and strerror(errno) to the message. */
#define error_errno(err, ...) (error_fill_errno(err, __VA_ARGS__), -1)
/* Adds a line to the hint of an error that is already set. */
#define error_hint(err, ...) (error_add_hint(err, __VA_ARGS__), -1)
/* Puts "CONTEXT: " before the message of an error that is already set. */
#define error_prefix(err, ...) (error_add_prefix(err, __VA_ARGS__), -1)

void error_fill(struct error *err, int code, enum exit_status status, const char *format, ...)
	PRINTF(4, 5);
void error_fill_errno(struct error *err, const char *format, ...) PRINTF(2, 3);
void error_add_hint(struct error *err, const char *format, ...) PRINTF(2, 3);
void error_add_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);
