/* Columns that the lines of a graph and the lines of other events both have. */
#pragma once

#include "base/buf.h"
#include "model/event.h"

/* Seconds and microseconds, rounded. */
void column_time(struct buf *out, uint64_t ts);
/* The kernel's five letters, such as "d.h1.". */
void column_flags(struct buf *out, const struct moment *at);
