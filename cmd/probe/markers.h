/* kft probe funcs -x BINARY 'usdt:*' */
#pragma once

#include "base/table.h"

/* Prints the markers that match, and returns the exit status. */
int markers_list(const char *path, const struct strings *patterns, enum table_format format);
