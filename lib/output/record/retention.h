/* Decides which of a live run's events the recorder writes, and when. */
#pragma once

#include "output/record/matches.h"
#include "output/record/newest.h"

struct retention {
	struct recorder *recorder;
	bool only_newest;  /* --overwrite, until its trigger fires */
	bool only_matches; /* --only-matches */
	bool holds_trees;  /* for that, or so that the tree of a trigger outlives other events */
	struct newest newest;
	struct matches matches;
	struct backlog backlog;
	struct buf packed;
	uint64_t written_until, settled_until;
};

void retention_start(struct retention *retention, struct recorder *recorder);
/* Takes an EVENT_RECORD, or an event that has passed the stages. */
void retention_take(struct retention *retention, const struct event *event);
/*
 * Call it after each batch; with `is_snapshot`, a flight recorder writes all that it has. Returns
 * the time up to which the recorder has been given all that it will get.
 */
uint64_t retention_advance(struct retention *retention, uint64_t watermark, bool is_snapshot);
void retention_release(struct retention *retention);
