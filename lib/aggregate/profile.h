/* Calls merged by function, in memory that follows the number of functions. */
#pragma once

#include "aggregate/labels.h"
#include "aggregate/log_histogram.h"
#include "base/option.h"

/* In the order in which they are printed. */
enum profile_column {
	PROFILE_FUNC,
	PROFILE_COUNT,
	PROFILE_TOTAL,
	PROFILE_SELF,
	PROFILE_AVG,
	PROFILE_MIN,
	PROFILE_MAX,
	PROFILE_P50,
	PROFILE_P99,
	PROFILE_COLUMNS
};

/* Their names, for --sort. */
extern const struct word profile_column_words[];

/* The calls of one function that have the same `by`. */
struct profile_entry {
	const struct label *label;
	uint32_t by;
	uint64_t total, self, cut;
	uint64_t pair_total; /* by caller: only recursion from the same caller is left out */
	uint64_t open;	     /* in all tasks together */
	struct log_histogram durations;
};

/* Few of a histogram's counts are in the cache. Added in batches, their misses overlap. */
struct duration_batch {
	size_t len;
	struct {
		struct log_histogram *histogram;
		uint64_t ns;
	} at[256];
};

struct profile {
	/* Give it the entries and exits. Calls with another `by` are counted apart. */
	struct open_calls open;
	bool has_calls; /* since the last reset */

	/* Private. */
	bool by_caller;
	struct map entries; /* by `by` and their labels' ids */
	struct {
		VEC(struct profile_entry *);
	} by_label; /* a cache of those whose `by` is 0 */
	struct duration_batch batch;
};

/* It must stay at one address. With `by_caller`, its `by` stands for each call's caller. */
void profile_init(struct profile *profile, const struct sink *sink, struct labeller *labeller,
		  bool by_caller);
/* Adds the figures of a profile that has other labels, and no `by`. */
void profile_merge(struct profile *profile, struct profile *other);
/* Forgets the figures. A call that is open counts when it returns. */
void profile_reset(struct profile *profile);
void profile_release(struct profile *profile);

/* The function of the call around this one, or label_of_root(). */
const struct label *profile_caller(const struct profile *profile, struct open_call *call);

/* Some calls, by names as label_is() takes them. */
struct call_choice {
	const char *func, *caller; /* NULL for any */
	bool is_exact;
};

bool call_choice_has(struct call_choice choice, const struct label *func,
		     const struct label *caller);

struct profile_row {
	const struct label *label;
	uint32_t by;
	uint64_t cut;
	int64_t figures[PROFILE_COLUMNS]; /* NO_NUMBER for one that needs a whole call */
};

struct profile_rows {
	VEC(struct profile_row);
	uint64_t cut; /* with that of calls whose function is not known, which have no row */
};

/* These replace `rows`, in no order. */
void profile_rows_get(struct profile_rows *rows, struct profile *profile);
/*
 * For a profile by caller. The chosen calls get a row for
 * each caller if `choice.func` is set, and otherwise for each function.
 */
void profile_rows_choose(struct profile_rows *rows, struct profile *profile,
			 struct call_choice choice);
/* Largest first, and then by name. */
int profile_row_compare(const struct profile_row *a, const struct profile_row *b,
			enum profile_column sort);
void profile_rows_release(struct profile_rows *rows);
