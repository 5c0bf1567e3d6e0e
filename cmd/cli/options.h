/*
 * One table for each command drives its parser, its -h text and its completion, and a test holds
 * the man page to it.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

/* What a value or an argument can be completed with. */
enum completion {
	COMPLETE_NOTHING,
	COMPLETE_WORDS, /* those in `words` */
	COMPLETE_FILE,
	COMPLETE_DIRECTORY,
	COMPLETE_PROGRAM, /* a workload: the shell completes it and the words after it */
	COMPLETE_COMMAND, /* one of kft's */
	COMPLETE_FUNCTION,
	COMPLETE_EVENT,
	COMPLETE_TRACER,
	COMPLETE_SYSCALL,
	COMPLETE_PID,
	COMPLETE_TID,
	COMPLETE_CPU,
};

/* Completes what no kind above covers, with the calls of complete.h. */
struct completions;
typedef void completer(struct completions *all);

/* One of a fixed set of values. A name that ends in '=' wants more after it. */
struct word {
	const char *name; /* NULL ends the list */
	const char *help;
};

enum option_flags {
	/* The value is a list with commas, so completion starts again after each. */
	OPTION_LIST = 1 << 0,
	/*
	 * The value may be left out. The next word is the value only if it is one of `words` or,
	 * where there are no `words`, if it does not start with a dash.
	 */
	OPTION_OPTIONAL = 1 << 1,
	/* Parsed, but in neither -h, completion nor the man page: another tool's spelling. */
	OPTION_HIDDEN = 1 << 2,
	/* With OPTION_OPTIONAL: the value comes only after an =, and never as the next word. */
	OPTION_JOINED = 1 << 3,
};

struct option_spec {
	char letter;	   /* 0 if it has none */
	const char *name;  /* without the dashes */
	const char *alias; /* a second long name, or NULL */
	const char *value; /* the value's name in the usage; NULL for a flag */
	const char *help;
	/*
	 * `text` is NULL for a flag or an absent value. The parser puts the option's name before
	 * the message of an error. NULL makes the row a heading, with the text in `help`.
	 */
	int (*set)(const struct option_spec *option, const char *text, struct error *err);
	void *target;
	const struct word *words;
	enum completion complete;
	unsigned int flags;
	completer *completer; /* where set, it replaces `complete` */
};

/* Setters, by the type that `target` points to. */
int option_set_true(const struct option_spec *option, const char *text, struct error *err);
int option_set_false(const struct option_spec *option, const char *text, struct error *err);
/* const char *: the text itself, which must not be empty. */
int option_set_text(const struct option_spec *option, const char *text, struct error *err);
/* int: the index in `words`. */
int option_set_word(const struct option_spec *option, const char *text, struct error *err);
/* enum table_format: that of the option's name. See TABLE_OPTIONS. */
int option_set_format(const struct option_spec *option, const char *text, struct error *err);

/* The index of `text` in `words`, or a usage error with the nearest. `noun` says what they are. */
int word_find(const struct word *words, const char *text, const char *noun, struct error *err);

/* clang-format off */
#define OPT_HEADING(text) { .help = (text) }
#define OPT_FLAG(l, n, to, text) \
	{ .letter = (l), .name = (n), .help = (text), .set = option_set_true, .target = (to) }
#define OPT_FILE(l, n, to, text) \
	{ .letter = (l), .name = (n), .value = "FILE", .help = (text), .set = option_set_text, \
	  .target = (to), .complete = COMPLETE_FILE }
#define TABLE_OPTIONS(to) \
	{ .name = "json", .help = "print JSON Lines", .set = option_set_format, .target = (to) }, \
	{ .name = "csv", .help = "print CSV, with a header", .set = option_set_format, .target = (to) }
#define OPT_END() { 0 }
/* clang-format on */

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

/* The command that has the man page of this syntax, to free; NULL for kft itself. */
char *syntax_command(const struct syntax *syntax);
/* Prints the -h text on stdout, and returns the exit status. */
int usage_print(const struct syntax *syntax);
