/*
 * One table for each command drives its parser, its -h text and its completion, and a test holds
 * the man page to it.
 */
#pragma once

#include "base/option.h"

/* A command's whole syntax. */
struct syntax {
	const char *name;	  /* "ftrace" or "probe add"; NULL for kft itself */
	const char *const *usage; /* synopsis lines, without "kft ftrace "; NULL ends them */
	const struct option_spec *options;
	/*
	 * Words that are recognised only as the first one after the command: views, verbs. One that
	 * is required cannot be taken for anything else, so it may also follow options.
	 */
	const struct word *verbs;
	bool verb_required;
	/* What the other words are. With COMPLETE_PROGRAM, options end at the first of them. */
	enum completion arguments;
	/* Where set, it replaces `arguments` for completion, and is indexed by the verb. */
	const enum completion *verb_arguments;
	int max_arguments;    /* not counted for COMPLETE_PROGRAM */
	completer *completer; /* where set, it completes the arguments */
	/* Where set, each word before "--" is a value of this row, and the program comes after. */
	const struct option_spec *operand;
};

/* That of the options before the command. */
extern const struct syntax global_syntax;

struct arguments {
	int verb; /* an index in `verbs`, or -1 */
	int argc;
	char **argv; /* the words that are not options; NULL ends them */
};

/*
 * Parses a command's words; argv[0] is its name. Returns true if the command should go on.
 * Otherwise it has printed the usage, an error or completions, and `*status` is the exit status.
 * It reorders `argv`, into which `rest` then points.
 */
bool options_parse(const struct syntax *syntax, int argc, char **argv, struct arguments *rest,
		   int *status);

/* For words that must all be options, with no command's name before them. It prints nothing. */
int options_set(const struct syntax *syntax, const struct strings *words, struct error *err);
/* Adds the valid options among such words to `to`, but not those with a long name in `except`. */
void options_copy(const struct syntax *syntax, const struct strings *words, const char *except,
		  struct strings *to);

/* Prints an error in the options, with a hint if it has none, and returns the exit status. */
int options_fail(const struct syntax *syntax, struct error *err);

/* The command that has the man page of this syntax, to free; NULL for kft itself. */
char *syntax_command(const struct syntax *syntax);
/* Prints the -h text on stdout, and returns the exit status. */
int usage_print(const struct syntax *syntax);
