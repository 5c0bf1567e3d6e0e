/*
 * Applies a reader's query to what a recording's own filter has passed. Calls stay nested, and
 * their levels are counted anew. A call with an end outside the query's tasks, CPUs or times is
 * cut.
 */
#pragma once

#include "model/model.h"
#include "stage/query.h"

/* What it has met so far. */
struct narrowed {
	uint64_t passed;	 /* events, not counting marks of loss */
	uint64_t first, last;	 /* the times of all that it was given; first > last for none */
	bool has_flat_functions; /* the function tracer's records, which have no nesting */
};

/* A sink that passes on to `next`, which it then owns. The query and the model must outlive it. */
struct sink *narrow_new(const struct query *query, struct model *model, int last_cpu,
			struct sink *next);

const struct narrowed *narrow_totals(const struct sink *sink);
/* A filter has turned out not to fit its event, so there is no point in reading on. */
bool narrow_has_failed(const struct sink *sink);
/* Whether narrow_check() will give the same, whatever is still to come. */
bool narrow_is_decided(const struct sink *sink);
/* Fails for such a filter, or for a part of the query that has matched nothing. */
int narrow_check(const struct sink *sink, struct error *err);
/* Adds what the user should know of how the query was taken. */
void narrow_notes(const struct sink *sink, struct strings *notes);
