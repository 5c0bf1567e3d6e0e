/* kft report browse. Without ncurses, this only says so. */
#pragma once

#include "aggregate/profile.h"

/*
 * `filters` are words of the command line, and are known to be valid. It prints its own errors,
 * and returns the exit status.
 */
int browse(const char *path, const struct strings *filters, enum profile_column sort);
