/* What the subcommands share: the global options, and the way that diagnostics are printed. */
#pragma once

#include "base/diag.h"
#include "base/error.h"
#include "base/writer.h"

enum color_mode {
	COLOR_AUTO,
	COLOR_ALWAYS,
	COLOR_NEVER,
};

struct globals {
	const char *tracefs; /* --tracefs, or NULL to look for it */
	bool no_pager;
	enum color_mode color;
};

extern struct globals globals;

struct command {
	const char *name; /* NULL ends the table */
	/* It does nothing before options_parse(), because -h and completion run it too. */
	int (*run)(int argc, char **argv);
	const char *summary; /* NULL hides the command */
};

extern const struct command commands[];
const struct command *command_find(const char *name); /* NULL if it is not built in */

/*
 * Prints "kft: MESSAGE" and each line of the hint on stderr, and returns the exit status. Every
 * diagnostic is one write, from any thread, with control characters other than newline escaped.
 */
int fail(const struct error *err);
diag_fn diag_print;
#define warn(...) diag_print(DIAG_WARNING, __VA_ARGS__)
#define note(...) diag_print(DIAG_NOTE, __VA_ARGS__)
#define hint(...) diag_print(DIAG_HINT, __VA_ARGS__)
/* Removes the line of progress, if one shows. */
void progress_end(void);

/* Whether results written to `fd` take colour. */
bool color_wanted(int fd);
/*
 * Flushes. A closed pipe is no failure; any other is printed. Returns 0 or the exit status. SIGPIPE
 * never ends kft: the write fails with EPIPE.
 */
int writer_finish(struct writer *out, const char *name);

/* Becomes man, showing a command's page, or kft's for NULL. On failure, gives the exit status. */
int manual_show(const char *command);

/* `kft list funcs`, which `kft ftrace -F` shares. `pattern` may be NULL. */
int list_functions(const char *pattern, bool json);

int cmd_clean(int argc, char **argv);
int cmd_complete(int argc, char **argv);
int cmd_convert(int argc, char **argv);
int cmd_data(int argc, char **argv);
int cmd_ftrace(int argc, char **argv);
int cmd_help(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_probe(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_sql(int argc, char **argv);
int cmd_status(int argc, char **argv);
int cmd_trace(int argc, char **argv);
