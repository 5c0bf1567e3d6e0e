/* Plays a recording through its own filter and a reader's query, into a view. */
#pragma once

#include "source/recording.h"
#include "stage/narrow.h"
#include "stage/why.h"

struct player {
	struct recording recording;
	struct model *model;
	struct sink *first; /* of the sinks; it owns the rest */
	struct sink *filter;
	struct sink *narrow; /* NULL for an empty query */
	struct why why;
	bool numbers_records;  /* set this if another reading must give them the same numbers */
	bool dropped_patterns; /* the recording stores too many to apply */
};

#define PLAYER_INIT ((struct player){.recording = RECORDING_INIT})

/* A sink that drops all that it is given, and needs no freeing. */
struct sink sink_nowhere(void);

/* Opens the recording and makes its model. */
int player_open(struct player *player, const char *path, struct error *err);
/*
 * Applies --slower-than and --errors: the recording's own, and the reader's. It must come before
 * player_connect(). `folds` is for the trace view's text.
 */
void player_ask_why(struct player *player, const struct query *query, bool folds);
/* Takes over `view`. */
void player_connect(struct player *player, const struct query *query, struct sink *view);
void player_release(struct player *player);

/* Plays it with no filter at all. False if that time of monotonic_ns() came before its end. */
bool player_skim(struct player *player, struct sink *sink, uint64_t deadline);
