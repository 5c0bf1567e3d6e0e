/*
 * A session moves events from one source, through the model and a chain of stages, to one output.
 * Call these in the order in which they are declared. The session must stay at one address.
 */
#pragma once

#include "output/output.h"

struct stages {
	VEC(struct stage *);
};

struct session {
	struct pipeline pipeline;
	struct spec *spec;
	struct output *output;
	const char *activity;	 /* set this, as to "reading", for a line of progress */
	size_t step_records;	 /* set this for shorter steps than the default */
	uint64_t forked_records; /* after the run: how many the forks took */

	/* Private. */
	struct stages stages; /* one of each type */
	struct stages chain;  /* those that are in use, and then the output */
	uint64_t watermark, advanced;
	bool is_behind; /* the merge has more records before the watermark */
	bool is_first_pass;
	struct session *first; /* or NULL */
	struct forks *forks;   /* or NULL */
	struct writer nowhere;
	char *gaps;
};

/* Applies the spec's settings. A failure is a usage error. `say` may be NULL, for silence. */
int session_init(struct session *session, struct spec *spec, const struct output_type *type,
		 diag_fn *say, struct error *err);
/* Opens the spec's input. */
int session_open(struct session *session, struct error *err);
/* In place of that, takes over a source, such as live_open() gives. It fails if that is NULL. */
int session_adopt(struct session *session, struct source *source, struct error *err);
/*
 * If there are filters, reads the recording once beforehand for an output that has a first pass.
 * For a view that streams, it reads as far as it takes to refuse a filter before anything is
 * printed.
 */
int session_run_first_pass(struct session *session, struct error *err);
/* Builds the chain. `out` need not be open until the output first writes, and may be NULL. */
void session_start(struct session *session, struct writer *out);

/* Runs the source to its end. Only a live run can fail. */
int session_run(struct session *session, struct error *err);
/* In place of that, for a recording: moves some events, and returns false after the last. */
bool session_step(struct session *session);

/* Fails if a filter does not fit the recording. */
int session_check(const struct session *session, struct error *err);
/* Once output_check() has passed: has the output write what waited for the end, and flushes. */
void session_finish(struct session *session);
/* Says what was lost, and why nothing or little came. */
void session_explain(const struct session *session);
/* Fails if the recording is damaged. */
int session_check_damage(const struct session *session, struct error *err);
/* Release `out` first. A session that is all zeros may be released. */
void session_release(struct session *session);

/* "1234 events, 5%" */
void session_print_progress(struct buf *out, const struct session *session);
/* Why figures that were made from the trace are incomplete, to free; or NULL. */
char *session_gaps(const struct session *session);
/* Before an error about a filter: the damage may be why it matched nothing. */
void session_warn_of_damage(const struct session *session);
/* Says the source's notes, and forgets them. */
void session_tell_notes(const struct session *session);
