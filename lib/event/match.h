/* Matches the patterns of -e against events. */
#pragma once

#include "format/format.h"

#define RETURN_SUFFIX "__return"

/* A function that has only a return probe can be asked for by its own name. */
bool event_matches(const struct formats *formats, const char *pattern, const struct format *format);
