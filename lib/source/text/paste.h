/* Undoes what mail, logs and terminals do to a line. */
#pragma once

#include "base/buf.h"
#include "source/text/span.h"

struct span paste_strip_prefixes(struct span line, size_t *stamp_len);

/*
 * Drops quoting, a log's prefixes and a byte order mark. `stamp_len` carries the length of a log's
 * prefix from one line to the next.
 */
static inline struct span paste_strip(struct span line, size_t *stamp_len)
{
	if (span_peek(line) != ' ' || span_starts(line, " >"))
		return paste_strip_prefixes(line, stamp_len);
	*stamp_len = 0;
	return line;
}

/* Whether this text has any byte that paste_respace() changes. */
bool paste_has_odd_spaces(struct span text);
/* A copy in `out` without colours, and with plain spaces between the columns. */
struct span paste_respace(struct buf *out, struct span line);
