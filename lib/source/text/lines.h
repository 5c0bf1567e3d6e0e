/* Cuts the input into lines, and cleans each. In a web page it finds the trace. */
#pragma once

#include "source/input.h"
#include "source/text/span.h"

/* The kernel's longest line has two pages. A record must hold twice this. */
#define LINE_LIMIT ((size_t)16 << 10)

/* Where the next line is. Setting this back returns to the line that was just given. */
struct line_place {
	uint64_t at;
	uint64_t number; /* of the line before it */
	bool is_hidden;	 /* it is in the part of a web page that is no trace */
};

struct lines {
	struct input *input;
	struct line_place place;
	char newline;
	bool is_html;
	bool is_bounded;   /* it ends with what has been read already */
	bool is_unended;   /* the line that was just given has no newline, so it may be cut short */
	uint64_t plain_to; /* no byte before this needs paste_respace() */
	uint64_t checked_to;
	size_t stamp_len; /* for paste_strip() */
	struct buf copy;
};

/* Returns 1 with a line that lasts until the next call, 0 at the end, or -1. */
int lines_next(struct lines *lines, struct span *line, struct error *err);
/* Skips lines that have been read already, up to the first that has this byte. */
void lines_skip_to(struct lines *lines, char byte);
/* Waits up to `ms` for a whole line or the end; false if lines_next() would have to wait. */
bool lines_are_ready(struct lines *lines, int ms);
/* How many bytes have been read, and not yet given as lines. */
size_t lines_waiting(const struct lines *lines);
/* Reads until `size` bytes are waiting, for at most `ms` unless that is -1. False if none came. */
bool lines_read_ahead(struct lines *lines, size_t size, int ms);
