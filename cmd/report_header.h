/* kft report --header: what a recording says of itself. */
#pragma once

#include "file/recording.h"

/* A stream has its totals at its end, so this reads it through. */
void report_header(struct recording *recording, bool json, struct output *out);
