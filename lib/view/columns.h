/* Columns that the lines of a graph and the lines of other events both have. */
#pragma once

#include "base/buf.h"
#include "model/event.h"

/* Seconds and microseconds, rounded. */
void column_time(struct buf *out, uint64_t ts);
/* The same, or the bare count of a clock that ticks. */
void column_moment(struct buf *out, const struct moment *at);

/* What a line starts with in a file that has several instances. */
static inline void column_instance(struct buf *out, const struct moment *at)
{
	if (at->instance && *at->instance->label)
		buf_puts(out, at->instance->label);
}

/* The kernel's five letters, such as "d.h1.". */
void column_flags(struct buf *out, const struct moment *at);
