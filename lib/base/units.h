/*
 * Numbers as people type them: spaces around them and the letter case of a unit do not matter.
 * Every failure is a usage error that quotes the text; the caller adds the option's name.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

int parse_int(const char *text, int min, int max, int *value, struct error *err);
/* "1.5ms". A bare number counts `bare_unit` nanoseconds. */
int parse_time(const char *text, uint64_t bare_unit, uint64_t *ns, struct error *err);
/* "4M", "512kb". A bare number counts `bare_unit` bytes. */
int parse_size(const char *text, uint64_t bare_unit, uint64_t *bytes, struct error *err);
/* Appends the numbers of "1,5 7"; with `ranges`, also of "2-4". Repeats are dropped. */
int parse_int_list(const char *text, int min, int max, bool ranges, struct ints *list,
		   struct error *err);
