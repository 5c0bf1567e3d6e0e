/* The condition of --where, and where a trace has the values of its operands. */
#pragma once

#include "event/filter_eval.h"
#include "stage/stage.h"

struct condition {
	struct expr *expr;
	struct operands operands;
	bool is_probed;		/* the run's own probes have the values */
	uint32_t met;		/* a bit for each operand that has had a value */
	uint32_t misfit;	/* likewise, a value of the wrong kind */
	struct map fields;	/* by format: the field of each operand */
	struct strings offered; /* the names that the root calls had values for */
	struct buf scratch;
	const struct field *bound[MAX_OPERANDS]; /* whose enum names the comparisons have now */
	bool lacks_name;			 /* `failure` says which */
	struct error failure;
};

int condition_init(struct condition *condition, const char *text, bool is_probed,
		   struct error *err);
void condition_release(struct condition *condition);

/* These add to `findings`: from a probe's hit, or from the entry or exit of a call. */
void condition_take_hit(struct condition *condition, struct names *names, const struct event *hit,
			struct findings *findings);
void condition_take_call(struct condition *condition, struct names *names,
			 const struct event *event, struct findings *findings);
/* Refuses an operand that has had no value, or one of the wrong kind. `err` may be NULL. */
int condition_check(const struct condition *condition, const char *source, struct error *err);
