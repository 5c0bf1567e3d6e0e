/* Columns that the lines of a graph and the lines of other events both have. */
#pragma once

#include "base/buf.h"
#include "event/event.h"

#define WHO_COLUMNS 64U /* a view keeps one for each CPU, up to this many */

/* The text that was last made of a task and a CPU. Most lines have those of the line before. */
struct who_column {
	int tid, cpu;
	char comm[COMM_SIZE];
	struct buf text;
};

/* If this is false, `text` is empty, and the caller is to make it anew. */
static inline bool who_column_holds(struct who_column *who, const char *comm, int tid, int cpu)
{
	if (who->text.len && who->tid == tid && who->cpu == cpu &&
	    memcmp(who->comm, comm, sizeof(who->comm)) == 0)
		return true;
	who->tid = tid;
	who->cpu = cpu;
	memcpy(who->comm, comm, sizeof(who->comm));
	who->text.len = 0;
	return false;
}

/* Seconds, or the bare count of a clock that ticks. */
void column_timestamp(struct buf *out, const struct event_header *at);

/* What a line starts with in a file that has several instances. */
static inline void column_instance(struct buf *out, const struct event_header *at)
{
	if (at->instance && *at->instance->label)
		buf_puts(out, at->instance->label);
}

/* The kernel's five letters, such as "d.h1.". */
void column_flags(struct buf *out, const struct event_header *at);
