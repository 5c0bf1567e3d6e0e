/*
 * The parser of a probe's SPEC. No stored word has a character that is special to tracefs. Each
 * `at` is an offset in `text`.
 */
#pragma once

#include "base/error.h"
#include "probe/field.h"

struct spec_step {
	enum {
		STEP_ARROW,
		STEP_DOT,
		STEP_INDEX,
		STEP_LOAD, /* +OFFSET(...), applied to the value so far */
		STEP_CAST, /* to `type_name` with `number` stars */
	} kind;
	char *member;
	char *type_name;
	int64_t number;
	bool is_user;
	size_t at;
};

struct spec_arg {
	VEC(struct spec_step); /* in the order in which they apply to the root */
	char *name;	       /* or NULL */
	enum spec_root {
		ROOT_PARAMETER, /* word */
		ROOT_PARAMS,
		ROOT_ARG, /* number */
		ROOT_RETVAL,
		ROOT_CPU,
		ROOT_CURRENT,
		ROOT_COMM,
		ROOT_STACK,
		ROOT_STACK_SLOT,  /* number */
		ROOT_REGISTER,	  /* word */
		ROOT_SYMBOL,	  /* word, offset */
		ROOT_ADDRESS,	  /* number */
		ROOT_FILE_OFFSET, /* number */
		ROOT_NUMBER,	  /* number */
		ROOT_TEXT,	  /* word */
	} root;
	bool takes_locals; /* a ROOT_PARAMS that is written $vars */
	char *word;
	uint64_t number;
	int64_t offset;
	struct field_type type;
	size_t name_at, root_at, type_at;
};

/* Whether the argument needs the type of its root. */
static inline bool spec_arg_takes_member(const struct spec_arg *arg)
{
	return arg->len && arg->at[0].kind != STEP_LOAD && arg->at[0].kind != STEP_CAST;
}

struct probe_spec {
	VEC(struct spec_arg);
	char *text;		      /* on one line, with single spaces */
	char *group, *event, *module; /* or NULL */
	char *function;		      /* NULL if it is given by `address` */
	char *provider; /* of usdt:PROVIDER:NAME, whose NAME is in `function`; or NULL */
	uint64_t address;
	uint64_t offset;
	bool has_offset;
	uint32_t line; /* of the file, or counted from the function's own; it is at `offset_at` */
	bool has_line;
	bool is_file; /* `function` is the FILE of FILE:LINE */
	bool is_return;
	bool takes_glob; /* `function` was given apart from the text */
	size_t function_at, offset_at;
};

/* Release the spec whether or not this fails. */
int probe_spec_parse(struct probe_spec *spec, const char *text, bool is_user, struct error *err);
void probe_spec_release(struct probe_spec *spec);
bool spec_is_source_file(const char *word);
/* These take a spec that may be unfinished. The first gives the length of its "EVENT=", or 0. */
size_t spec_event_length(const char *text);
/* Splits it into its place and its arguments. A cast or a C++ name keeps its spaces. */
void spec_split_words(struct strings *words, const char *text, bool is_user);

/* Appends the spec, with a caret under `at`, to the message of an error that is already set. */
#define spec_error_at(spec, at, err) (spec_add_caret(spec, at, err), -1)
/* Sets an error that depends on this kernel or binary, with a caret under `at`. */
#define spec_refuse(spec, at, err, ...) \
	(error_fill(err, EINVAL, STATUS_FAILURE, __VA_ARGS__), spec_error_at(spec, at, err))
/* Sets a usage error, for a spec that is invalid on any machine. */
#define spec_misuse(spec, at, err, ...) \
	(error_fill(err, EINVAL, STATUS_USAGE, __VA_ARGS__), spec_error_at(spec, at, err))

void spec_add_caret(const struct probe_spec *spec, size_t at, struct error *err);
