/*
 * Turns what the kernel has counted and timed into records: tallies, and the entries and exits of
 * calls that may be slow. The run calls these with NULL if it has no such source.
 */
#pragma once

#include "plan/resolved_spec.h"
#include "source/live/spool.h"

struct tally_source;

/*
 * Loads the program and, unless this is a dry run, attaches it. Fails, with only the cause as the
 * message, if the run needs every event.
 */
struct tally_source *tally_source_open(const struct kernel *kernel, const struct spec *spec,
				       const struct resolved_spec *resolved, struct error *err);
void tally_source_free(struct tally_source *source);

/* Fills an empty table with the functions that are hooked, which are all that a tally can name. */
void tally_source_name_functions(const struct tally_source *source, struct symbols *symbols);

/* New tasks get their roles from these. */
void tally_source_add_task(struct tally_source *source, const struct own_task *task);
void tally_source_switch(struct tally_source *source, bool on);
/* Takes the program off its hooks, after the last drain. */
void tally_source_detach(struct tally_source *source);

/* Returns an fd that is readable when the ring needs draining, or -1 for a NULL source. */
int tally_source_fd(const struct tally_source *source);
/*
 * Adds the records up to `until` to the batch, and a CPU buffer for each newly seen CPU.
 * `*cpu_buffers` is the number of CPU buffers across all batches. Once the source has been switched
 * off, it adds all that is left.
 */
void tally_source_drain(struct tally_source *source, struct batch *batch, size_t *cpu_buffers,
			uint64_t until, uint64_t now);
/* How many of the lost events are runs of the program that the kernel skipped. */
uint64_t tally_source_misses(const struct tally_source *source);
/* How many are the entries and exits of calls that found the table of open calls full. */
uint64_t tally_source_excess_events(const struct tally_source *source);
