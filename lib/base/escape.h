/* Other people's text stays text, wherever kft puts it. */
#pragma once

#include "base/buf.h"

/* For a terminal. Control characters and bytes that are not UTF-8 become \n, \t or \xNN. */
void escape_text(struct buf *out, const char *text, size_t len);
/* A JSON string with its quotes. A byte that is not UTF-8 becomes the four characters \xNN. */
void escape_json(struct buf *out, const char *text, size_t len);
/* One word of a POSIX shell command. */
void escape_shell(struct buf *out, const char *text);
/* One CSV cell that a spreadsheet will not take for a formula. */
void escape_csv(struct buf *out, const char *text);

static inline void escape_text_str(struct buf *out, const char *text)
{
	escape_text(out, text, strlen(text));
}

static inline void escape_json_str(struct buf *out, const char *text)
{
	escape_json(out, text, strlen(text));
}
