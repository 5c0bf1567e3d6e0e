/*
 * Where the graph tracer records no arguments or return values, probes on the same functions do, in
 * a buffer of their own. This reads that buffer ahead of the graph, and finds each record's hit.
 *
 * The two are written by one task on one CPU, a moment apart. Which comes first depends on how the
 * kernel ordered its hooks. That holds for a whole run, so it is learnt from the hits themselves.
 */
#pragma once

#include "base/dict.h"
#include "event/event.h"
#include "event/names.h"
#include "source/merge.h"

/* How far apart a record and its hit can be, if a virtual CPU is descheduled between them. */
#define VALUE_WINDOW (100 * NS_PER_MS)
/* Of one probe. In a flood, the window shrinks instead. */
#define MAX_HITS ((size_t)1 << 19)

/* The hits of the probe at entries, or of the one at returns. */
struct hits {
	bool is_probed;
	const struct format *format; /* NULL until its first hit */
	const struct field *func;
	size_t first_field, count; /* its values */
	struct hit *ring;
	uint64_t *values;
	size_t cap;
	uint64_t first, end; /* the hits are numbered from 1 */
	struct map newest;   /* the number of each task's and function's last hit */
	struct map oldest;   /* and of the first that no record has passed */
	int votes;	     /* above 0 if hits come after their records */
};

struct value_join {
	struct merge *merge; /* push the buffer's pages to it */
	const struct machine *machine;
	const struct formats *formats;
	struct names *names;	 /* of the question in hand */
	struct dict functions;	 /* the names that have probes; empty if all do */
	struct map function_ids; /* by start address, counted from 1 */
	struct hits entries, returns;
	uint64_t lost_at; /* the time of the last loss */
};

/* What has probes. */
struct probed {
	bool entries, returns;
	struct strings functions; /* empty for all that are graphed */
};

void value_join_init(struct value_join *join, const struct machine *machine,
		     const struct formats *formats, const struct probed *probed);
void value_join_release(struct value_join *join);

/*
 * Give it every EVENT_ENTER and EVENT_LEAVE in order, once the pages up to VALUE_WINDOW later have
 * been pushed. It gives the arguments or the one result, and none if it has no hit for certain.
 * False if none was due: the function has no probe, no parameters or no result.
 */
bool value_join_find(struct value_join *join, struct names *names, const struct event *event,
		     struct call_args *values);
/* Forgets the hits that no record after `ts` can want. */
void value_join_expire(struct value_join *join, struct names *names, uint64_t ts);
