/*
 * Parsers for numbers in options. They ignore surrounding spaces and the case of a unit. Every
 * failure is a usage error that quotes the text; the caller adds the option's name.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

int parse_int(const char *text, int min, int max, int *value, struct error *err);
/* Parses "1.5ms". A number without a unit is multiplied by `bare_unit` nanoseconds. */
int parse_time(const char *text, uint64_t bare_unit, uint64_t *ns, struct error *err);
/* Parses "4M" or "512kb". A number without a unit is multiplied by `bare_unit` bytes. */
int parse_size(const char *text, uint64_t bare_unit, uint64_t *bytes, struct error *err);
/* Appends the numbers in a list like "1,5 7". `ranges` also allows "2-4". Drops duplicates. */
int parse_int_list(const char *text, int min, int max, bool ranges, struct ints *list,
		   struct error *err);
