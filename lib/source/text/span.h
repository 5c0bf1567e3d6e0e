/* A piece of a line. Each span_take*() moves its start past what it accepts, or else leaves it. */
#pragma once

#include <string.h>

#include "base/base.h"

struct span {
	const char *at, *end;
};

#define SPAN(text) ((struct span){text, &(text)[sizeof(text) - 1]})

static inline size_t span_len(struct span span)
{
	return (size_t)(span.end - span.at);
}

/* The first byte, or NUL. */
static inline char span_peek(struct span span)
{
	return span.at < span.end ? *span.at : '\0';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_name_letter(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
}

static inline bool span_starts(struct span span, const char *text)
{
	return span_len(span) >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

static inline bool span_ends(struct span span, const char *text)
{
	return span_len(span) >= strlen(text) &&
	       memcmp(span.end - strlen(text), text, strlen(text)) == 0;
}

static inline bool span_is(struct span span, const char *text)
{
	return span_len(span) == strlen(text) && span_starts(span, text);
}

static inline const char *span_find(struct span span, const char *text)
{
	return span.at < span.end ? memmem(span.at, span_len(span), text, strlen(text)) : NULL;
}

static inline bool span_take(struct span *span, const char *text)
{
	if (!span_starts(*span, text))
		return false;
	span->at += strlen(text);
	return true;
}

static inline bool span_take_last(struct span *span, const char *text)
{
	if (!span_ends(*span, text))
		return false;
	span->end -= strlen(text);
	return true;
}

/* Returns how many there were. Most of a graph's bytes are spaces, so it takes eight at a time. */
static inline size_t span_take_spaces(struct span *span)
{
	const char *start = span->at;

	for (uint64_t word; span_len(*span) >= sizeof(word); span->at += sizeof(word)) {
		memcpy(&word, span->at, sizeof(word));
		word ^= UINT64_C(0x2020202020202020);
		if (!word)
			continue;
		span->at += (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_clzll(word)
								    : __builtin_ctzll(word)) /
			    8;
		return (size_t)(span->at - start);
	}
	while (span_peek(*span) == ' ')
		span->at++;
	return (size_t)(span->at - start);
}

static inline struct span span_trim(struct span span)
{
	span_take_spaces(&span);
	while (span_take_last(&span, " "))
		continue;
	return span;
}

/* Letters, digits and underscores. It may be empty. */
static inline struct span span_take_name(struct span *span)
{
	const char *start = span->at;

	while (is_name_letter(span_peek(*span)))
		span->at++;
	return (struct span){start, span->at};
}

/* False if there is no digit, or the number is over `most`. */
static inline bool span_take_decimal(struct span *span, uint64_t most, uint64_t *number)
{
	const char *at = span->at;
	uint64_t value = 0;

	for (; at < span->end && is_digit(*at); at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, (uint64_t)(*at - '0'), &value))
			return false;
	if (at == span->at || value > most)
		return false;
	span->at = at;
	*number = value;
	return true;
}

/* With or without "0x". */
static inline bool span_take_hex(struct span *span, uint64_t *number)
{
	struct span rest = *span;
	uint64_t value = 0;

	span_take(&rest, "0x");
	const char *start = rest.at;

	for (char c; is_digit(c = span_peek(rest)) || (c >= 'a' && c <= 'f'); rest.at++)
		value = value << 4 | (uint64_t)(is_digit(c) ? c - '0' : c - 'a' + 10);
	if (rest.at == start || rest.at - start > 16)
		return false;
	*span = rest;
	*number = value;
	return true;
}

/* A decimal that may be negative, or hex after "0x". */
static inline bool span_take_number(struct span *span, uint64_t *number)
{
	struct span rest = *span;

	if (span_starts(rest, "0x"))
		return span_take_hex(span, number);
	bool is_negative = span_take(&rest, "-");

	if (!span_take_decimal(&rest, is_negative ? UINT64_C(1) << 63 : UINT64_MAX, number))
		return false;
	*number = is_negative ? -*number : *number;
	*span = rest;
	return true;
}

/* A decimal with an optional fraction, times `unit`, which is a power of ten. */
static inline bool span_take_scaled(struct span *span, uint64_t unit, uint64_t *number)
{
	if (!span_take_decimal(span, INT64_MAX / unit - 1, number))
		return false;
	*number *= unit;
	if (span_take(span, "."))
		for (; is_digit(span_peek(*span)); span->at++)
			*number += (uint64_t)(*span->at - '0') * (unit /= 10);
	return true;
}
