/* Pairs one event with the next of another kind in the same task, to time what lies between. */
#pragma once

#include "aggregate/labels.h"

struct sink;

/* Set the first four members, and leave the rest zero. */
struct pairs {
	const char *start, *end; /* patterns, as of -e */
	const struct formats *formats;
	const struct sink *sink;       /* its bool for a task: whether `waiting` is that task's */
	uint64_t starts, ends, paired; /* how many there were */
	bool counts_ticks;	       /* the clock of one of them does */
	struct map roles;	       /* by format */
	struct map waiting;	       /* by task */
};

struct pair {
	const struct label *start, *end;
	uint64_t duration;
};

/* Give it every event. It returns true for one that ends a pair. */
bool pairs_take(struct pairs *pairs, struct labeller *labeller, const struct event *event,
		struct pair *pair);
void pairs_release(struct pairs *pairs);
