/*
 * Reads a process's mappings from /proc when its mmap records are incomplete. Sample processing
 * lags behind real time, so each reading is applied only once the samples have caught up with it.
 */
#pragma once

#include "base/map.h"
#include "source/live/clock.h"
#include "source/live/spool.h"

struct reading;

struct rereads {
	struct event_clock clock;
	bool is_possible; /* /proc belongs to kft's PID namespace */
	struct map by_pid;
	struct reading *oldest;
	struct reading *newest;
	uint64_t records_lost_until; /* task records up to this time may be lost */
};

/* Reads the mappings of the sample's process, unless a reading is already pending. */
void rereads_ask(struct rereads *rereads, const struct sample *sample);
/* Call before processing each sample. Passes the unwinder the readings taken before that sample. */
void rereads_advance(struct rereads *rereads, struct unwinder *unwinder,
		     const struct sample *sample);
void rereads_release(struct rereads *rereads);
