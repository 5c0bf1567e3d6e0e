/* --slower-than and --errors on a recording: those that it stores, and the reader's. */
#pragma once

#include "cmd/report_play.h"

/* Call it before player_connect(), or neither applies. `folds` is for the trace view's text. */
void player_ask_why(struct player *player, const struct query *query, bool folds);
/* These fail if the recording cannot answer. The second can tell only once it has been played. */
int player_check_values(const struct player *player, const struct query *query, struct error *err);
int player_check_durations(const struct player *player, struct error *err);
/* Call it if any events reached these filters. */
void player_explain_why(const struct player *player);
