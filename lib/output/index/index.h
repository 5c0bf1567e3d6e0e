/* The output that the terminal browser reads, between the steps of its session. */
#pragma once

#include "aggregate/profile.h"
#include "aggregate/slowest_calls.h"
#include "output/index/row_tree.h"
#include "output/view/event_text.h"

/* A task while it has one name. */
struct indexed_task {
	struct shown_tid id;
	char comm[COMM_SIZE];
	uint64_t number;		/* a row's `task` */
	uint64_t count;			/* of its calls and events, as the view `count` has it */
	uint64_t in_calls, in_syscalls; /* the time of its root calls, and of its system calls */
	uint64_t first, last;		/* the times of its events */
};

struct index {
	struct output output;
	struct profile profile; /* by caller: see profile_rows_choose() */
	struct row_tree rows;	/* each call has its task's calls and events as children */
	struct dict tasks;	/* of struct indexed_task, by number */
	bool has_durations;	/* some row has one */

	/* Private. */
	struct event_text text;
};

extern const struct output_type index_output;

/* These two give NULL for a row that has none. */
const struct label *index_function(const struct index *index, const struct row *row);
const struct indexed_task *index_task(const struct index *index, const struct row *row);
/* "vfs_read()", with any values that the trace has; or the text of an event. */
void index_print_row(struct buf *out, struct index *index, const struct row *row);

/*
 * Offers the next few chosen calls to `calls`, with the arguments of cursor_find() as their
 * `place`. `at` and the result are as for row_tree_scan().
 */
bool index_scan_calls(struct index *index, uint64_t *at, struct call_choice choice,
		      struct slowest_calls *calls);
