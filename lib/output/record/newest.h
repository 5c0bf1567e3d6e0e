/* A flight recorder in kft's own memory: holds the newest events that fit. */
#pragma once

#include "output/record/backlog.h"

#define NEWEST_PARTS 32

struct newest {
	size_t limit; /* in bytes */
	struct buf
		parts[NEWEST_PARTS]; /* a ring of packed events; the oldest part goes as a whole */
	size_t current;
	struct cpu_counts taken; /* events so far, including those that are gone */
};

/* Copies a buffer that has one packed event. */
void newest_add(struct newest *newest, const struct buf *event);
/* Writes its events together with the backlog's, and is then empty. */
void newest_write(struct newest *newest, struct backlog *backlog, struct recorder *recorder);
void newest_release(struct newest *newest);
