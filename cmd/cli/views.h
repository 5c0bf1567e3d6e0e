/* Runs a session for a command that prints, and says all that there is to say on stderr. */
#pragma once

#include "cmd/cli/destination.h"
#include "cmd/cli/options.h"
#include "session/session.h"

/* The names of the views, as a command's verbs. With `live`, only those that can show a live run.
 */
struct view_words {
	struct word at[MAX_OUTPUTS];
};

#define BROWSE_WORD "browse"

struct view_words view_words(bool live);
/*
 * For a word that is no view, and has turned out to be no command or file either. It fails if the
 * word looks like a view, misspelt or out of place.
 */
int view_check_stray(const struct word *words, const char *command, const char *word,
		     struct error *err);
/* Refuses to write a web page to a terminal. `path` is that of -o, or NULL. */
int view_check_terminal(const struct session *session, const char *path, struct error *err);
/* Opens the spec's recording or, if it has none, the kernel. */
int view_open(struct session *session, struct error *err);

/* The rest print their own errors, and return the exit status. */

/* Shows the spec's recording, or a live run. `path` is that of -o, or NULL. */
int view_show(const struct syntax *syntax, struct spec *spec, const struct output_type *type,
	      const char *path);
/* For --dry-run. */
int view_print_script(const struct session *session, struct destination *to);
/* Runs a live session. If its output is stuck when kft is told to end, this does not return. */
int view_run_live(struct session *session, struct error *err);
/* After that: the command's status, or 0 if kft has ended the command itself. */
int view_command_status(const struct session *session);
/* After a recording has been read: says its notes, and refuses filters that do not fit it. */
int view_check_filters(const struct session *session);
int view_check_damage(const struct session *session);
