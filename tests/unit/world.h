/* Makes up recordings of tasks that call, sleep, move, fork, exec and exit, by unit_random(). */
#pragma once

#include "session/session.h"
#include "unit.h"

enum {
	WORLD_TASKS = 4,
	WORLD_FIRST_TID = 100
};

extern const char *const world_functions[5], *const world_comms[3];

struct world_options {
	bool big_endian;
	int steps;
	int calm;      /* this many bursts of entries and exits come before each step */
	bool is_rough; /* it also has interrupts, unflagged gaps, overruns and tasks that are not
			  traced */
};

/* Writes a trace.dat, and returns the time of its last event. */
uint64_t world_record(int fd, struct world_options options);
/* Runs the session of an export. */
void export_to(struct session *session, int fd);

static inline bool one_in(uint64_t count)
{
	return unit_random() % count == 0;
}

#define any_of(list) ((list)[unit_random() % ARRAY_SIZE(list)])
