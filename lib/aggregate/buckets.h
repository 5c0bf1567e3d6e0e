/* The edges of a histogram of durations. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define MAX_BUCKETS 1000

/* Bucket `i` is from at[i] up to, but not with, at[i + 1]. The last has no end. */
struct buckets {
	VEC(uint64_t);
	/* Set these, in nanoseconds, or leave them 0. */
	uint64_t range; /* the width of each; otherwise each is twice the one before */
	uint64_t min, max;
	bool from_ns; /* the doubling starts at a nanosecond, not a microsecond */
};

/* Works out the edges. Every failure is a usage error. */
int buckets_make(struct buckets *buckets, struct error *err);
size_t buckets_find(const struct buckets *buckets, uint64_t ns);
void buckets_release(struct buckets *buckets);
