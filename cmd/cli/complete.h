/*
 * Shell completion. `kft __complete WORD...` runs the named command, whose call to options_parse()
 * prints the candidates from the command's syntax. Completion never reports an error.
 */
#pragma once

#include "cmd/cli/options.h"

/* The candidates for one word. */
struct completions {
	const char *word;
	const char *typed; /* the suffix of `word` that is being completed */
	/* COMPLETE_FILE, _DIRECTORY or _PROGRAM leave the work to the shell. */
	enum completion delegate;
	bool is_open; /* the word can continue, so the shell must not add a space */
	struct strings lines;
	const struct syntax *syntax;
	int verb; /* an index in the syntax's verbs, or -1 */
	/* The command's name and the words before this one. */
	int argc;
	char **argv;
};

/*
 * Adds `name` if it starts with `typed`. `help` may be NULL or untrusted text. The shells add no
 * space after a name that ends in '=' or ':'.
 */
void completions_offer(struct completions *all, const char *name, const char *help);
/* Adds all candidates of a kind. A completer may first advance `typed` past a parsed prefix. */
void completions_add(struct completions *all, enum completion kind);
/* False for a command that reads a recording, about which the kernel here says nothing. */
bool completions_are_live(const struct completions *all);
/* Returns the option's last value in the preceding words, or NULL. */
const char *completions_option(const struct completions *all, char letter, const char *name);

/* Completers that query the kernel, in complete_kernel.c. */
completer complete_functions, complete_events, complete_tracers, complete_syscalls;
completer complete_pids, complete_tids, complete_cpus, complete_instances;
/* Adds the functions of `module`, or all functions if it is NULL. */
void complete_functions_in(struct completions *all, const char *module);

/* Whether this process is completing. */
bool completion_running(void);
/* Prints the candidates for a command's last word, and returns the exit status. */
int completion_print(const struct syntax *syntax, int argc, char **argv);
