/* A search of the trace. It goes into folded calls, waits for rows to be read, and wraps once. */
#pragma once

#include "cmd/browse/browser.h"

/* {0} is off. */
struct trace_search {
	bool is_on;
	struct cursor cursor;

	/* Private. */
	struct browser *browser;
	bool forward, has_wrapped;
	uint64_t last_id;    /* at which it gives up, or 0 if rows may still be added before that */
	struct map verdicts; /* by a row's `func`, or the complement of its `task` */
};

enum search_state {
	SEARCH_IDLE, /* it is off, or needs more rows */
	SEARCH_BUSY,
	SEARCH_FOUND, /* at its cursor, and is now off */
};

void trace_search_start(struct trace_search *search, struct browser *browser,
			const struct cursor *from, bool forward);
/* Looks at the next few rows. It tells the user if it finds none, or wraps. */
enum search_state trace_search_step(struct trace_search *search);
void trace_search_release(struct trace_search *search);
