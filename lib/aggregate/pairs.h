/*
 * Pairs one event with the next of another kind, to time what lies between. The two are in the same
 * task, or else have the same key.
 */
#pragma once

#include "aggregate/labels.h"
#include "aggregate/pair_keys.h"

struct sink;

/* Set the first four members, and leave the rest zero. */
struct pairs {
	const char *start, *end; /* patterns, as of -e */
	const struct formats *formats;
	const struct sink *sink;       /* its bool for a task: whether `waiting` is that task's */
	uint64_t starts, ends, paired; /* how many there were */
	bool counts_ticks;	       /* the clock of one of them does */
	bool crosses_tasks;	       /* the events have a key: the user's, or their kind's own */
	struct pair_keys keys;
	struct map by_key;  /* the starts that have no end yet */
	struct map roles;   /* by format */
	struct map waiting; /* by task */
};

struct pair {
	const struct label *start, *end;
	uint64_t duration;
	uint32_t tag; /* the one that came with its start */
};

/* `text` is like "dev,sector" or "pid=next_pid". */
int pairs_set_key(struct pairs *pairs, const char *text, struct error *err);
/* Fails if an event has lacked a field of the key. */
int pairs_check_key(const struct pairs *pairs, struct error *err);
bool pairs_starts(struct pairs *pairs, const struct event *event);
/* Give it every event. It returns true for one that ends a pair. */
bool pairs_take(struct pairs *pairs, struct labeller *labeller, const struct event *event,
		uint32_t tag, struct pair *pair);
void pairs_release(struct pairs *pairs);
