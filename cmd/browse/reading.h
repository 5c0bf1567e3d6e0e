/* A session that the browser steps, made from the words of a `kft report` command. */
#pragma once

#include "cmd/cli/options.h"
#include "session/session.h"

/* The recording. It stays open, so every reading is of one file, even if that is replaced. */
struct browsed_file {
	const char *path; /* as it was given */
	char *name;	  /* for messages */
	int fd;		  /* -1 until the first reading */
};

struct reading_note {
	enum diag_level level;
	char *text;
};

struct reading {
	struct strings words; /* its options */
	struct session session;
	struct writer out; /* what a view has printed */
	struct {
		VEC(struct reading_note);
	} notes;
	bool is_done, has_failed;
	struct error failure;

	/* Private. */
	struct spec spec;
	struct options options;
};

/* A pipe can be read only once, so this copies one to a temporary file. */
int browsed_file_keep(struct browsed_file *file, struct error *err);
void browsed_file_release(struct browsed_file *file);

struct reading *reading_new(struct browsed_file *file, const struct output_type *type,
			    const struct strings *words, struct error *err);
void reading_free(struct reading *reading);
/* After the last step, a view has been printed, and the notes say what was lost. */
void reading_step(struct reading *reading);
/* Ends it where it is. */
void reading_fail(struct reading *reading, const struct error *err);

/* Adds its options to `words`, but not those whose long names are in `except`. */
void reading_copy_options(const struct reading *reading, const char *except, struct strings *words);
/* Adds a line for each note, and for the failure and its hint. */
void reading_describe(const struct reading *reading, struct strings *lines);
/* Adds its message, and a line for each of its hints. */
void error_describe(const struct error *err, struct strings *lines);
/* "reading: 1234 events, 5%" */
void reading_print_progress(struct buf *out, const struct reading *reading);
