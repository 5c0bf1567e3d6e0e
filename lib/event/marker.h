/* The messages of trace_marker and trace_printk(), and what Android's atrace writes in them. */
#pragma once

#include "format/format.h"

#define MARKER_EVENT "ftrace:print"

/* Whether a pattern of -e asks for them. A glob such as '*' does not, unless it says "ftrace". */
bool markers_are_named(const char *pattern);
/* ftrace:bprint or ftrace:bputs, whose text is a constant of the kernel. */
bool is_printk_format(const struct format *format);
bool is_marker_format(const struct format *format);

enum marker_kind {
	MARKER_PLAIN,
	MARKER_BEGIN,	/* B|PID|NAME */
	MARKER_END,	/* E, or E|PID and anything */
	MARKER_COUNTER, /* C|PID|NAME|VALUE */
	MARKER_START,	/* S|PID|NAME|COOKIE */
	MARKER_FINISH,	/* F|PID|NAME|COOKIE */
};

struct marker {
	enum marker_kind kind;
	int pid;	  /* as the writer says; 0 if it does not */
	const char *name; /* in the payload, with no NUL at its end */
	size_t name_len;
	char number[40]; /* the value or the cookie, which is a valid JSON number */
};

/* Any other event, and any text that is not exactly one of those forms, is MARKER_PLAIN. */
struct marker marker_parse(const struct payload *payload);
