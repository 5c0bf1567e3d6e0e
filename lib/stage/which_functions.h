/* The part of a query that names functions: -G, -g, -T and -N. */
#pragma once

#include "event/names.h"
#include "stage/query.h"
#include "stage/rules.h"

enum function_mark {
	FUNCTION_ROOT = 1 << 0,
	FUNCTION_SKIP = 1 << 1,
	FUNCTION_ONLY = 1 << 2,
	FUNCTION_NEVER = 1 << 3,
};

struct which_functions {
	struct names *names;
	struct rules rules;
	struct map marks; /* by address, for each function that has been asked about */
};

void which_functions_init(struct which_functions *which, const struct query *query,
			  struct names *names);
void which_functions_release(struct which_functions *which);

unsigned int which_functions_marks(struct which_functions *which, uint64_t func);
/* Whether every pattern has matched so far. If not, `err` explains, unless it is NULL. */
bool which_functions_found(const struct which_functions *which, struct error *err);
/* Adds a sentence for each name that stood for another. */
void which_functions_notes(const struct which_functions *which, struct strings *notes);
