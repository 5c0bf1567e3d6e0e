/*
 * Names the addresses in user probes' records: the probed function, and a return's caller. Outputs
 * and recordings look names up by address alone, but two programs can have different functions at
 * one address. The later function then gets a tag in the record, in the address's unused top bits.
 */
#pragma once

#include "base/map.h"
#include "format/format.h"
#include "source/live/reread.h"

struct user_sites {
	const struct formats *formats; /* NULL if the run has no user probe */
	struct map layouts;	       /* by event type */
	struct map names;	       /* by address, with its tag */
	struct map pids;	       /* by tid; both are ids in kft's PID namespace */
};

/* Queues a SAMPLE_PROBE_HIT for each user probe record. They point into the page. */
void user_sites_scan(struct user_sites *sites, const struct machine *machine, struct page *page,
		     struct samples *samples);
/* Tracks which process each thread is in. */
void user_sites_follow(struct user_sites *sites, const struct sample *sample);
/* Names the addresses of a SAMPLE_PROBE_HIT by thread `tid`. The unwinder must be at its time. */
void user_sites_name(struct user_sites *sites, struct unwinder *unwinder, int tid,
		     const struct sample *hit);
/* Returns NULL for an address that has no name, or the true address in hex if it has a tag. */
const char *user_sites_find(const struct user_sites *sites, uint64_t addr);
bool user_sites_has_function(const struct user_sites *sites, const char *name);
void user_sites_release(struct user_sites *sites);
