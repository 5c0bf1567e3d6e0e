/* Who is using tracefs now: each buffer's state, and the processes that read it. */
#pragma once

#include "kernel/tracefs.h"

struct buffer_use {
	char *instance; /* "" for the top-level buffer */
	char *tracer;
};

struct buffer_uses {
	VEC(struct buffer_use); /* the top-level buffer comes first */
};

/* Adds the name of each instance, and sorts the list. On failure, errno has the cause. */
int instances_list(const struct tracefs *fs, struct strings *names);
int buffers_survey(const struct tracefs *fs, struct buffer_uses *uses, struct error *err);
void buffer_uses_release(struct buffer_uses *uses);

/* The path of one of an instance's files, from the top of tracefs. The caller frees it. */
char *buffer_path(const char *instance, const char *file);
/* The same for a file of the event "system:name". */
char *buffer_event_path(const char *instance, const char *event, const char *file);
/* Adds the events that are enabled in it. */
void buffer_events(const struct tracefs *fs, const char *instance, struct strings *events);
/* The sum of one line of the stats files, such as "entries", over the CPUs. */
uint64_t buffer_stat(const struct tracefs *fs, const char *instance, const char *name);
/* The number on one line of the text of a stats file. */
uint64_t stats_value(const char *stats, const char *name);
/* Adds "NAME (pid N)" for each other process that has its trace_pipe open. This searches /proc. */
void buffer_readers(const struct tracefs *fs, const char *instance, struct strings *readers);
/* "perf (pid 7) in the top-level buffer", or "instance 'foo'" with no reader. Free it. */
char *buffer_holder(const struct tracefs *fs, const char *instance);
