/* What is said of --slower-than and --errors on a recording. */
#pragma once

#include "session/player.h"

/* These fail if the recording cannot answer. The second can tell only once it has been played. */
int player_check_values(const struct player *player, const struct query *query, struct error *err);
int player_check_durations(const struct player *player, struct error *err);
/* Call it if any events reached these filters. */
void player_explain_why(const struct player *player);
