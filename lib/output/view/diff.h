/* The diff view: what appeared, vanished or changed in cost between two traces. */
#pragma once

#include "output/view/aggregate.h"

/* In text, this many rows of each kind of change show by default. */
#define DIFF_TEXT_ROWS 15

/* The two trees must be of one kind, and share `labels`. `gaps` is as in trace_facts. */
void diff_print(struct writer *out, const struct view_request *asked, const struct labels *labels,
		const struct path_tree *before, const struct path_tree *after, const char *gaps);
