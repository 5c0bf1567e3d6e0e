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

/*
 * The same for functions of a program. Only a comma outside brackets separates them. In the list,
 * each is followed by a newline and `binary`, so it is never a valid pattern for the kernel.
 */
int patterns_add_in_program(struct strings *patterns, const char *text, const char *binary,
			    struct error *err);
/* The binary of an item of a list, or NULL if it is for the kernel. */
const char *pattern_program(const char *item);
size_t patterns_in_programs(const struct strings *patterns);
