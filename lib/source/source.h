/* Where a session's records come from: the running kernel, or a recording. */
#pragma once

#include <stdatomic.h>

#include "base/diag.h"
#include "event/names.h"
#include "source/merge.h"
#include "source/metadata.h"

struct source;

/* The session's loop, as a source runs it. */
struct consumer {
	void (*loop)(void *context);
	void *context;
	const _Atomic uint64_t *progress; /* a count that grows while the output is not stuck */
	int output_fd;			  /* a live run ends when this is a pipe that has closed */
	bool keeps_stdout;		  /* so the traced command gets stderr in its place */
};

struct source_type {
	/* Calls the loop once. A live source does so on a second thread, while it captures. */
	int (*run)(struct source *source, const struct consumer *consumer, struct error *err);
	/*
	 * Adds pages to `merge`, and gives the watermark: no record up to that time is still to
	 * come. UINT64_MAX ends the trace. False means that tracing never began.
	 */
	bool (*fill)(struct source *source, uint64_t *watermark);
	/* Optional. Before the first fill, it allows the source to skip records of other times. */
	void (*seek)(struct source *source, uint64_t from, uint64_t to);
	void (*end)(struct source *source); /* optional: after the last record */
	void (*warn)(const struct source *source,
		     diag_fn *say); /* optional: of what the trace lacks */
	void (*explain_silence)(const struct source *source, diag_fn *say);
	void (*close)(struct source *source);
};

/* It is the first member of each source's own struct. */
struct source {
	const struct source_type *type;
	char *name;	  /* for messages */
	const char *form; /* "stream", "trace.dat" or "text"; NULL for a live trace */
	const struct machine *machine;
	uint32_t largest_page; /* an instance may have larger pages than the machine; or 0 */
	struct formats *formats;
	struct merge *merge;
	struct names names;
	struct trace_metadata *metadata;
	const struct buf *strings; /* the text of printk_formats */
	bool may_wait;		   /* so the output is flushed after each batch */
	uint64_t least_duration;   /* a stage may raise it: quicker system calls can be left out */
	uint64_t history_size;	   /* live: how many bytes of events the recorder may hold; or 0 */
	uint64_t snapshot_time;	   /* live: when it was asked to write them, until it has; or 0 */
	bool joins_are_late;	   /* live: a task that joins the cgroup is not traced at once */
	bool wants_syscalls;	   /* a text gives its syscalls events as decoded calls */
	struct pool *pool;	   /* NULL, or threads that the output may use too */
	size_t forks;		   /* how many of those a table is worth sharing with */

	struct strings notes;	/* what the user should know, though nothing is wrong */
	uint64_t unknown;	/* records that no format describes; the model counts them */
	uint64_t unread_lines;	/* of a text, between its records, that were not understood */
	uint64_t faults;	/* how many places in a recording are damaged */
	struct error fault;	/* the first of them */
	bool ends_early;	/* one of them is that a stream has no end */
	const char *incomplete; /* NULL, or why events may be missing although none was lost */

	/* After a live run. */
	bool never_traced;
	uint64_t explained_loss; /* events that a larger buffer would not have saved */
	bool stacks_overflowed;	 /* user stacks were lost because a perf buffer was full */
	bool values_overflowed;	 /* likewise the hits of the probes that take values */
	bool is_abandoned;	 /* the loop is stuck in a write, and still owns the session */
	int status;		 /* the traced command's */
};
