/*
 * The first pass of a filtered copy. Filters select events, which are not records, and may do so
 * long after them. So this output notes the records that its events need, and the marks that stand
 * for the events that have no record. A second pass copies them.
 */
#pragma once

#include "output/output.h"

/* A record that is picked twice keeps the higher value. */
enum pick {
	PICK_NONE,
	PICK_CONTEXT, /* other events need it, and it is not shown itself */
	PICK_SHOWN,
	PICK_HELD, /* an entry that shows later, at a mark */
};

struct picked_mark {
	uint64_t record; /* the one that caused its event */
	size_t order;
	const struct instance *instance;
	size_t values;
	struct own_mark mark;
};

struct picker {
	struct output output;
	struct {
		VEC(uint8_t);
	} picks; /* two bits for each record */
	struct {
		VEC(struct picked_mark);
	} marks;	      /* once finished, in the order of their records */
	struct map births;    /* by tid: the birth of its last owner that had an event picked */
	uint64_t first, last; /* of the shown records that are not of tasks; 0 if there is none */
};

extern const struct output_type picker_output;

static inline enum pick picker_get(const struct picker *picker, uint64_t record)
{
	return record / 4 < picker->picks.len ? picker->picks.at[record / 4] >> record % 4 * 2 & 3
					      : PICK_NONE;
}
