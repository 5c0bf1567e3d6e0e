/* Follows an error down a tree of calls, to the function that first returned it. */
#pragma once

#include "base/dict.h"
#include "event/event.h"
#include "event/outcome.h"

/* How sure it is that a caller got its error from a callee. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_UNTYPED,  /* the value looks like the error, but the type is not a status */
	EVIDENCE_INDIRECT, /* it came through a false, a NULL or an unknown value */
	EVIDENCE_RETURNED,
};

/* One call of a chain. Equal chains share their links, so they compare as pointers. */
struct error_link {
	uint64_t func;
	const struct error_link *callee; /* NULL where the error began */
	uint64_t rival;			 /* another callee with the same error, or 0 */
	uint64_t prior;	 /* where the error began: the last callee, if it had another; or 0 */
	int prior_error; /* that one */
	enum outcome_kind outcome; /* OUTCOME_NEUTRAL for a false or a NULL */
	enum evidence evidence;
	int has_gap; /* a callee, or its value, is not known */
};

#define MAX_OPEN_ERRORS 4

/* What the callees of one open call have returned. It starts as zeros. */
struct error_frame {
	struct open_error {
		const struct error_link *chain;
		uint64_t rival;
		int error;
	} errors[MAX_OPEN_ERRORS]; /* the newest first */
	uint64_t last_func;	   /* the last callee that returned a status */
	int last_error;
	bool has_gap;
};

struct error_chains {
	struct dict links;
};

/*
 * Call as `func` returns. `is_refusal` is for a false or a NULL, which its caller may turn back
 * into the error behind it. Any other call that returns no error has dealt with those below it.
 */
void error_chains_leave(struct error_chains *chains, struct error_frame *caller,
			const struct error_frame *own, uint64_t func, struct outcome outcome,
			bool is_refusal);
/* The chain from a call that ended with `error`. It lasts until the release. */
const struct error_link *error_chains_from(struct error_chains *chains,
					   const struct error_frame *own, uint64_t func,
					   enum outcome_kind outcome, int error);
void error_chains_release(struct error_chains *chains);
