/* kft report --header: what a recording says of itself. */
#pragma once

#include "session/player.h"

/* A stream has its totals at its end, so this reads it through. */
void report_header(struct player *player, bool json, struct writer *out);
