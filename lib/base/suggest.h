/* Finds the known names closest to a mistyped one. Candidates must outlive the struct. */
#pragma once

#include "base/error.h"

#define SUGGEST_MAX 3

struct suggest {
	const char *typed; /* set this, and leave the rest zero */
	const char *best[SUGGEST_MAX];
	size_t count;
	size_t distance; /* the edit distance of every name in `best` */
};

void suggest_offer(struct suggest *suggest, const char *candidate);
/* Adds "did you mean ...?" to the error if a candidate was close. Returns true if it did. */
bool suggest_hint(const struct suggest *suggest, struct error *err);
