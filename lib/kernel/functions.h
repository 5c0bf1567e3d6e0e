/* The functions that ftrace can hook, and pattern matching on their names. */
#pragma once

#include "base/dict.h"
#include "base/symbols.h"
#include "kernel/tracefs.h"

struct function {
	const char *name;
	const char *module; /* NULL in the core kernel */
	uint32_t index;	    /* its line in available_filter_functions, counted from 1 */
	const struct function *same_name; /* the next one with the same key in `by_name` */
};

struct functions {
	VEC(struct function); /* in the kernel's order; a name may repeat */
	char *text;
	struct dict by_name; /* see functions_index() */
};

int functions_load(struct functions *all, const struct tracefs *fs, struct error *err);
/* Takes ownership of `text`, the content of available_filter_functions. */
void functions_parse(struct functions *all, char *text);
/* Builds the index by name. After it, matching a name with no glob takes constant time. */
void functions_index(struct functions *all);
/*
 * The function with exactly this name, or that LTO renamed from it. NULL if there are none or
 * several. Needs the index.
 */
const struct function *functions_find_sole(const struct functions *all, const char *name);
void functions_release(struct functions *all);

/* The functions that a pattern matched. */
struct function_match {
	VEC(const struct function *);
	char *note;	   /* for the user, if the matches differ from the name typed; or NULL */
	bool are_syscalls; /* the pattern is a sys_ glob, and does not match these names */
};

/*
 * Matches a glob with an optional ":mod:NAME". A plain name also matches the compiler's copies,
 * and sys_NAME or sys_GLOB matches system call entries. `symbols` resolves aliases; if NULL, it is
 * loaded. No match is ENOENT, with the nearest names.
 */
int functions_match(const struct functions *all, const struct symbols *symbols, const char *text,
		    struct function_match *match, struct error *err);
void function_match_release(struct function_match *match);
