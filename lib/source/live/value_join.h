/*
 * If function_graph cannot record arguments or return values, probes on the same functions write
 * them to a separate buffer. This reads that buffer ahead, and matches hits to graph records.
 *
 * One task writes the record and the hit on one CPU, moments apart. Their order depends on how the
 * kernel ordered its callbacks. It is fixed for a run, so it is inferred from the first hits.
 */
#pragma once

#include "base/dict.h"
#include "event/event.h"
#include "event/names.h"
#include "source/live/return_join.h"

/* The maximum time between a graph record and its hit. It allows for a descheduled virtual CPU. */
#define VALUE_WINDOW (100 * NS_PER_MS)
/* The most hits kept per probe. At high event rates, the window shrinks to stay within it. */
#define MAX_HITS ((size_t)1 << 19)

/* The buffered hits of either the entry probe or the return probe. */
struct hits {
	bool is_probed;
	const struct format *format; /* NULL until its first hit */
	const struct field *func;
	size_t first_field, count; /* the fields that hold values */
	struct hit *ring;
	uint64_t *values;
	size_t cap;
	uint64_t first, end; /* the hits are numbered from 1 */
	struct map newest;   /* by task and function: the number of the last hit */
	struct map oldest;   /* likewise, the first hit after the last graph record */
	int votes;	     /* above 0 if hits come after their records */
	bool has_voted;
};

struct value_join {
	struct merge *merge;	   /* push the probe buffer's pages here */
	const struct merge *graph; /* the one that gives the graph's records; or NULL */
	const struct machine *machine;
	const struct formats *formats;
	struct names *names;	 /* set for the current lookup */
	struct dict functions;	 /* the names that have probes; empty if all do */
	struct map function_ids; /* by start address, counted from 1 */
	struct hits entries, returns;
	bool is_sampled; /* `merge` has the samples of a breakpoint, and no probe hits */
	struct return_join sampled;
	uint64_t lost_at; /* the time of the last loss */
};

/* Which functions have probes, and of which kinds. */
struct probed {
	bool entries, returns;
	struct strings functions; /* those with kprobes; empty for all that are graphed */
	bool is_sampled;	  /* a breakpoint takes the return values instead */
};

void value_join_init(struct value_join *join, const struct machine *machine,
		     const struct formats *formats, const struct probed *probed);
void value_join_release(struct value_join *join);

/*
 * Call for every EVENT_ENTER and EVENT_LEAVE in order, after pushing pages up to VALUE_WINDOW
 * later. Fills in the arguments or the return value, or nothing if no hit is a certain match.
 * Returns false if no value was expected: the function has no probe, parameters or result.
 */
bool value_join_find(struct value_join *join, struct names *names, const struct event *event,
		     struct call_args *values);
/* Drops the hits that are too old to match a graph record after `ts`. */
void value_join_expire(struct value_join *join, struct names *names, uint64_t ts);
