/* Splits a command line into options, a verb and arguments, for the parser and for completion. */
#pragma once

#include "cmd/cli/options.h"

enum token_kind {
	TOKEN_END,
	TOKEN_OPTION,
	TOKEN_NO_VALUE, /* an option that needs a value and has none */
	TOKEN_UNKNOWN,	/* an option that the command does not have */
	TOKEN_USAGE,	/* -h */
	TOKEN_MANUAL,	/* --help */
	TOKEN_ARGUMENT,
};

struct token {
	enum token_kind kind;
	char *word; /* the argv element that it starts in */
	const struct option_spec *option;
	char spelling[80]; /* the option as it was typed: "-G", "--depth" */
	const char *value; /* NULL if there is none; a flag has one if it was typed with '=' */
};

struct scanner {
	const struct syntax *syntax;
	char **words;
	int count;
	int next;	     /* an index in `words` */
	const char *letters; /* the rest of combined short options, such as -aG */
	bool options_ended;
	int verb;      /* an index in the syntax's verbs, or -1 */
	int arguments; /* the number seen so far */
};

/* argv[0] is the command's name. */
struct scanner scanner_start(const struct syntax *syntax, int argc, char **argv);
struct token scanner_next(struct scanner *scanner);
/* True if a verb is allowed as the next word. */
bool scanner_at_verb(const struct scanner *scanner);

static inline bool option_is_listed(const struct option_spec *option)
{
	return option->set && !(option->flags & OPTION_HIDDEN);
}
