/* A command-line option as a row of a table, which gives its parsing, its help and its completion.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"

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
	COMPLETE_RECORDED_FUNCTION,
	COMPLETE_TRACED_FUNCTION, /* a recorded one in `report`, and otherwise the kernel's */
	COMPLETE_RECORDED_EVENT,
	COMPLETE_OPERAND, /* of the root function, or a field of the last event */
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
	size_t offset; /* in a stage's rows, in place of `target`: a member of the stage's struct */
	const struct word *words;
	enum completion complete;
	unsigned int flags;
	completer *completer; /* where set, it replaces `complete` */
};

typedef int option_setter(const struct option_spec *option, const char *text, struct error *err);

/* Setters, by the type that `target` points to. */
option_setter option_set_true, option_set_false; /* bool */
option_setter option_set_text;	 /* const char *: the text itself, which must not be empty */
option_setter option_set_word;	 /* int: the index in `words` */
option_setter option_set_count;	 /* int: 1 or more */
option_setter option_set_format; /* enum table_format: the one that the option is named after */

/* A table that is put together at run time. OPT_END() follows its last row. */
struct options {
	VEC(struct option_spec);
};

#define options_add(table, ...) \
	options_append(table, (const struct option_spec[]){__VA_ARGS__, OPT_END()})
void options_append(struct options *table, const struct option_spec *rows);
void options_release(struct options *table);
/* By its long name; NULL if there is none. `rows` may be NULL. */
const struct option_spec *option_find(const struct option_spec *rows, const char *name);

/* `option` points at each row in turn, headings included. */
#define options_each(option, rows)                                                               \
	for (const struct option_spec *option = (rows); option && (option->set || option->help); \
	     option++)

/* The index of `text` in `words`, or -1. */
int word_index(const struct word *words, const char *text);
/* The same, but a miss is a usage error that suggests the nearest. `noun` says what they are. */
int word_find(const struct word *words, const char *text, const char *noun, struct error *err);
/* Adds a hint that lists them, and returns -1. */
int hint_choices(const struct word *words, struct error *err);

/* clang-format off */
#define OPT_HEADING(text) { .help = (text) }
#define OPT_FLAG(l, n, to, text) \
	{ .letter = (l), .name = (n), .help = (text), .set = option_set_true, .target = (to) }
#define OPT_VALUE(l, n, v, setter, to, text, ...) \
	{ .letter = (l), .name = (n), .value = (v), .set = (setter), .target = (to), .help = (text), \
	  __VA_ARGS__ }
#define OPT_MEMBER(l, n, v, setter, type, member, text, ...) \
	OPT_VALUE(l, n, v, setter, NULL, text, .offset = offsetof(type, member), __VA_ARGS__)
#define OPT_MEMBER_FLAG(l, n, type, member, text) \
	OPT_MEMBER(l, n, NULL, option_set_true, type, member, text)
#define OPT_FILE(l, n, to, text) \
	{ .letter = (l), .name = (n), .value = "FILE", .help = (text), .set = option_set_text, \
	  .target = (to), .complete = COMPLETE_FILE }
#define TABLE_OPTIONS(to) \
	{ .name = "json", .help = "print JSON Lines", .set = option_set_format, .target = (to) }, \
	{ .name = "csv", .help = "print CSV, with a header", .set = option_set_format, .target = (to) }
#define OPT_END() { 0 }
/* clang-format on */
