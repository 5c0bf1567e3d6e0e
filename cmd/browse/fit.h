/*
 * Fits text to the columns of a terminal. All text may be untrusted: whatever the terminal would
 * obey, or its locale cannot show, becomes \xNN.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

int text_width(const char *text);
/* Appends exactly `width` columns, after skipping `skip`. A `$` shows that more is cut off. */
void fit_text(struct buf *out, const char *text, int skip, int width);
/* The same for a name, which loses its middle: neighbours often differ only at the end. */
void fit_name(struct buf *out, const char *text, int width);
/* Adds lines of at most `width`, broken at spaces, until `lines` has `most`. */
void wrap_text(struct strings *lines, const char *text, int width, size_t most);
