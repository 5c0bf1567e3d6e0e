/* What --slower-than says of a call: its repeats, and where its time went. */
#pragma once

#include "base/buf.h"
#include "event/annotations.h"

/* The text of a comment. */
void print_repeat(struct buf *out, const struct repeat *repeat);
void print_split(struct buf *out, const struct time_split *split);
/* The member "split", after a comma. */
void print_split_json(struct buf *out, const struct time_split *split);
