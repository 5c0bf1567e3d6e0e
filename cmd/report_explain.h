/* What is said on stderr about a recording that has been played. */
#pragma once

#include "session/player.h"

/* Prints the recording's notes, and forgets them. */
void player_tell_notes(struct player *player);
/* Prints why its query cannot be answered, if so, and returns the exit status. */
int player_check_query(const struct player *player);
/* Whether any event has got through to the view. */
bool player_has_passed(const struct player *player);
/* Says what was lost, and why nothing came, if so. */
void player_explain(const struct player *player, const struct query *query);
/* Prints the first fault, if there is one, and returns the exit status. */
int player_check_damage(const struct player *player);
/* Refuses an output that is the recording. NULL and "-" mean stdout. */
int player_check_output(const struct player *player, const char *output, struct error *err);

/* Plays it all, with a line of progress on a terminal. */
void player_play_all(struct player *player);
/* Why figures that were made from it are incomplete, to free; or NULL. */
char *player_gaps(const struct player *player);
