/* Escaping of untrusted text, such as task and file names, for each output format. */
#pragma once

#include "base/buf.h"

/*
 * For a terminal. Control characters, invisible or bidirectional ones such as U+202E, and invalid
 * UTF-8 become \n, \t, or \xNN for each byte.
 */
void escape_text(struct buf *out, const char *text, size_t len);
/* Appends a quoted JSON string. An invalid UTF-8 byte becomes the four characters \xNN. */
void escape_json(struct buf *out, const char *text, size_t len);
/* Quotes `text` as one word of a POSIX shell command. */
void escape_shell(struct buf *out, const char *text);
/* Appends one CSV cell, escaped so that a spreadsheet will not evaluate it as a formula. */
void escape_csv(struct buf *out, const char *text);

static inline void escape_text_str(struct buf *out, const char *text)
{
	escape_text(out, text, strlen(text));
}

static inline void escape_json_str(struct buf *out, const char *text)
{
	escape_json(out, text, strlen(text));
}
