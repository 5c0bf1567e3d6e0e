/* The C tokens of a print format. After a failure, the scanner reports end of input. */
#pragma once

#include "base/buf.h"
#include "format/print/types.h"

struct scanner {
	const char *at;
	const char *failure; /* the first one; a constant string */
};

struct word {
	const char *at;
	size_t len;
};

void scan_fail(struct scanner *scanner, const char *failure);
/* The next token's first character, or NUL at the end. */
char scan_peek(struct scanner *scanner);
/* Takes `token` if it is next. The caller tries "<<" before "<". */
bool scan_take(struct scanner *scanner, const char *token);
void scan_expect(struct scanner *scanner, const char *token);
/* An identifier; empty if none is next. */
struct word scan_word(struct scanner *scanner);
/* An integer or character constant, with the type that C gives it. */
uint64_t scan_number(struct scanner *scanner, const struct machine *machine, struct c_type *type);
/* Appends one or more adjacent string constants. */
void scan_string(struct scanner *scanner, struct buf *text);

static inline bool word_is(struct word word, const char *text)
{
	return strlen(text) == word.len && !memcmp(word.at, text, word.len);
}
