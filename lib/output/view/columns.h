/* Columns that the lines of a graph and the lines of other events both have. */
#pragma once

#include "output/output.h"

#define WHO_COLUMNS 64U /* a view keeps one for each CPU, up to this many */

/* A task's id as text shows it: "412", or "412(7)" with the one in its own PID namespace. */
struct shown_tid {
	int tid, ns_tid;
};

static inline struct shown_tid shown_tid_of(const struct output *view, const struct task *task)
{
	return (struct shown_tid){task->tid, view->display->show_ns_tids ? task->ns_tid : 0};
}

void column_tid(struct buf *out, struct shown_tid id);

/* The text that was last made of a task and a CPU. Most lines have those of the line before. */
struct who_column {
	struct shown_tid id;
	int cpu;
	char comm[COMM_SIZE];
	struct buf text;
};

/* If this is false, `text` is empty, and the caller is to make it anew. */
static inline bool who_column_holds(struct who_column *who, const char *comm, struct shown_tid id,
				    int cpu)
{
	if (who->text.len && who->id.tid == id.tid && who->id.ns_tid == id.ns_tid &&
	    who->cpu == cpu && memcmp(who->comm, comm, sizeof(who->comm)) == 0)
		return true;
	who->id = id;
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
