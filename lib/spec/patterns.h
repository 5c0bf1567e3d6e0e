/* Lists of function patterns, as an option's value or an @FILE gives them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Far more than a list of every function in a kernel with all its modules. */
#define PATTERN_FILE_LIMIT ((size_t)16 << 20)

/*
 * Adds the patterns between the commas of `text`, and those in each @FILE among them. A list with
 * none is an error: to the kernel it would mean every function.
 */
int patterns_add(struct strings *patterns, const char *text, struct error *err);
