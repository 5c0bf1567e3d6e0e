/* The fields by which two events are paired across tasks. */
#pragma once

#include "event/event.h"

enum pair_side {
	PAIR_START,
	PAIR_END,
};

/* Zeros are no key. */
struct pair_keys {
	struct strings names[2]; /* for each side; "cpu" is the event's CPU */
	bool waits_for_cpu;	 /* it pairs a wake-up with a switch */
	struct buf bytes;
	const struct format *lacking; /* the first event that had no field `lacked` */
	const char *lacked;
};

int pair_keys_parse(struct pair_keys *keys, const char *text, struct error *err);
/* Unless there is a key, takes the one that these events have by nature. False if there is none. */
bool pair_keys_choose(struct pair_keys *keys, const struct format *start, const char *end);
/* The event's key, until the next call. NULL if it lacks a field. */
const struct buf *pair_keys_read(struct pair_keys *keys, const struct event *event,
				 enum pair_side side);
/* The key of a start that this event shows to have no end; or NULL. */
const struct buf *pair_keys_read_cancelled(struct pair_keys *keys, const struct event *event);
int pair_keys_check(const struct pair_keys *keys, struct error *err);
void pair_keys_release(struct pair_keys *keys);
