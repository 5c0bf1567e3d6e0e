/* The lines of everything but a graph's calls, as trace-cmd report lays them out. */
#pragma once

#include "output/view/columns.h"

/* Set the first two members, and leave the rest zero. */
struct event_text {
	const struct output *view;
	bool is_bare; /* a line has no task, CPU or time */
	struct who_column who[WHO_COLUMNS];
	struct map name_texts; /* by the address of the name */
};

/* Of an entry or an exit, it prints only the stacks. */
void event_text_print(struct event_text *text, const struct event *event);
void event_text_release(struct event_text *text);
