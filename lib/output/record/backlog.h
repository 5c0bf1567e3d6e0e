/* Events that are to be written, which come in no order and perhaps twice. */
#pragma once

#include "output/record/recorder.h"

/* A number of events for each CPU. */
struct cpu_counts {
	VEC(uint64_t);
};

struct backlog {
	struct buf events;
	uint64_t oldest; /* the time of the earliest, if there is any */
};

/* Copies a buffer of packed events, which are in order. */
void backlog_add(struct backlog *backlog, const struct buf *events);
/*
 * Writes those up to `until` in order, and forgets them. If they are the survivors of `taken`, a
 * loss marker on each CPU stands for the others. It uses `taken` up.
 */
void backlog_write(struct backlog *backlog, struct recorder *recorder, uint64_t until,
		   struct cpu_counts *taken);
