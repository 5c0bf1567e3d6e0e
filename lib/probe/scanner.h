/* The tokens of a probe's SPEC, for the parsers of its place and of its arguments. */
#pragma once

#include <string.h>

#include "probe/syntax.h"

#define DIGITS "0123456789"
#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

struct parser {
	struct probe_spec *spec;
	size_t at;
	struct error *err;
};

#define fail_at(p, place, ...) spec_misuse((p)->spec, place, (p)->err, __VA_ARGS__)

static inline const char *here(const struct parser *p)
{
	return p->spec->text + p->at;
}

static inline bool spec_accept(struct parser *p, const char *text)
{
	bool found = str_starts(here(p), text);

	p->at += found ? strlen(text) : 0;
	return found;
}

static inline bool at_word_end(const struct parser *p)
{
	return !*here(p) || *here(p) == ' ';
}

int spec_expected(struct parser *p, const char *what);
int spec_take_word(struct parser *p, const char *chars, const char *what, char **word);
int spec_take_name(struct parser *p, const char *what, size_t max, char **name);
/* Decimal, or hexadecimal after 0x. */
int spec_take_number(struct parser *p, const char *what, uint64_t min, uint64_t max,
		     uint64_t *number);
/* The kernel keeps offsets in an int. */
int spec_take_offset(struct parser *p, const char *what, bool is_negative, int64_t *offset);
int spec_take_small(struct parser *p, const char *what, uint32_t min, uint32_t max,
		    uint32_t *small);
int spec_require(struct parser *p, const char *text);
/* Whether the word starts with a name that ends in '='. */
bool spec_is_named(const struct parser *p);

/* In probe/place_syntax.c. */
int parse_event(struct parser *p);
int parse_place(struct parser *p, bool is_user);
/* In probe/name_syntax.c. A single colon ends a name, as in FUNC:LINE. */
size_t user_name_length(const char *text);
/* Whether the first '=' is part of a function's name, as in Key::operator==. */
bool user_name_has_equals(const char *text);
bool user_name_ends_in_operator(const char *word);
