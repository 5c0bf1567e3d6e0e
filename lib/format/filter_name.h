/* The values in a filter that stand for a number: an enum's name, -ERRNO, or an IPv4 address. */
#pragma once

#include "format/filter.h"

/* The length of the enum's name at `text`. The kernel has some such as ABS|PINNED. */
size_t value_name_length(const char *text);
/* These return the length of the value at `text` and set `expr`'s number, or return 0. */
size_t value_read_errno(struct expr *expr, const char *text);
size_t value_read_ipv4(struct expr *expr, const char *text);
/* Sets `expr`'s number from one of the field's names. Messages call the field `what`. */
int value_bind_name(struct expr *expr, const struct format *format, const struct field *field,
		    const char *what, const char *name, struct error *err);

/*
 * Gives the names that an operand is compared with the numbers that they have in `field`. That is
 * NULL for a value that is not a field, and so has no names.
 */
int operands_bind(struct operands *operands, size_t operand, const struct format *format,
		  const struct field *field, struct error *err);
