/*
 * Shell completion. `kft __complete WORD...` runs the command that the words name, and its call of
 * options_parse() then answers from the command's syntax. Nothing here reports an error.
 */
#pragma once

#include "cmd/cli/options.h"

/* The answer for one word. */
struct completions {
	const char *word;
	const char *typed; /* the end of `word` that is being completed */
	/* COMPLETE_FILE, _DIRECTORY or _PROGRAM leave the work to the shell. */
	enum completion delegate;
	bool is_open; /* the word can go on after any candidate, so the shell must not end it */
	struct strings lines;
	const struct syntax *syntax;
	int verb; /* an index in the syntax's verbs, or -1 */
	/* The command's name and the words before this one. */
	int argc;
	char **argv;
};

/*
 * Offers `name` if it starts with `typed`. `help` may be NULL, or anybody's text. The shells put no
 * space after a name that ends in '=' or ':'.
 */
void completions_offer(struct completions *all, const char *name, const char *help);
/* Offers everything of a kind. A completer can first move `typed` past what it has understood. */
void completions_add(struct completions *all, enum completion kind);
/* The last value that earlier words give the option with this letter or this name, or NULL. */
const char *completions_option(const struct completions *all, char letter, const char *name);

/* The kinds that ask the kernel, in complete-kernel.c. */
completer complete_functions, complete_events, complete_tracers, complete_syscalls;
completer complete_pids, complete_tids, complete_cpus;
/* The functions of a module, or all of them for NULL. */
void complete_functions_in(struct completions *all, const char *module);

/* Whether this process is completing. */
bool completion_running(void);
/* Prints the answer for the last word of a command, and returns the exit status. */
int completion_print(const struct syntax *syntax, int argc, char **argv);
