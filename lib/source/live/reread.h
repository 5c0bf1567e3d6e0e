/*
 * Learns from /proc the mappings of a process that the records have not followed from its start.
 * The samples being played are older than that, so a reading waits until they have caught up.
 */
#pragma once

#include "base/map.h"
#include "source/live/clock.h"
#include "source/live/spool.h"

struct reading;

struct rereads {
	struct event_clock clock;
	bool is_possible; /* /proc is that of kft's PID namespace */
	struct map by_pid;
	struct reading *oldest;
	struct reading *newest;
	uint64_t doubt_until; /* records may be missing up to this time */
};

/* Reads those of the sample's process, unless a reading of it is waiting. */
void rereads_ask(struct rereads *rereads, const struct sample *sample);
/* Call it before each sample is played. It gives the unwinder the readings that are due. */
void rereads_advance(struct rereads *rereads, struct unwinder *unwinder,
		     const struct sample *sample);
void rereads_release(struct rereads *rereads);
