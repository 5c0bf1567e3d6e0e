/* Undoes what mail, logs and terminals do to a line. */
#pragma once

#include "base/buf.h"
#include "source/text/span.h"

/*
 * Drops quoting, a log's prefixes and a byte order mark. `stamp_len` carries the length of a log's
 * prefix from one line to the next.
 */
struct span paste_strip(struct span line, size_t *stamp_len);
/* Whether this text has any byte that paste_respace() changes. */
bool paste_has_odd_spaces(struct span text);
/* A copy in `out` without colours, and with plain spaces between the columns. */
struct span paste_respace(struct buf *out, struct span line);
