/* Matches the patterns of -e against events. */
#pragma once

#include "format/format.h"

#define RETURN_SUFFIX "__return"

/* A function that has only a return probe can be asked for by its own name. */
bool event_matches(const struct formats *formats, const char *typed, const struct format *format);
/*
 * Cuts a name that is too long for an event, and adds a checksum of it, so that names with the same
 * start stay distinct. Other names and globs are copied. `event` may start with "GROUP:".
 */
char *event_shorten_name(const char *event);
