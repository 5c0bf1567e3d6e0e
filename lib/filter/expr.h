/* Event filters in the kernel's syntax, such as `pid == 1 && comm ~ "ba*"`. */
#pragma once

#include "stream/format.h"

/*
 * Checks `text` against the event's fields, so that a bad filter is refused before tracefs is
 * touched. Returns it as the one line to write to the event's filter file; the caller frees that.
 * Wrong syntax is a usage error. A field that the event lacks gives ENOENT, with the nearest names.
 */
char *expr_check(const char *text, const struct format *format, struct error *err);
