/*
 * What a probe on a function could read, for listing and completion. Only a system call's
 * parameters need tracefs, and so root.
 */
#pragma once

#include "probe/prober.h"
#include "probe/types.h"

/*
 * The code symbols of /proc/kallsyms, whose names anyone may read. They include the few that have
 * no hook, which only tracefs could tell apart.
 */
void describe_functions(struct functions *all);

/* Set the first three members, and leave the rest zero. */
struct subject {
	bool is_return;
	bool is_user;
	const char *tracefs_dir; /* NULL to look for it */
	bool is_syscall;
	char *name;   /* without a copy's suffix */
	char *module; /* NULL in the core kernel */
	struct strings notes;
	bool has_types;
	struct kfunction function; /* if it has types */
	struct error untyped;	   /* why it has none */
	struct prober prober;
	struct kernel kernel; /* opened for a system call */
};

/* Fails if the kernel has no such function, but not if it only lacks the function's types. */
int subject_find(struct subject *subject, const char *name, const char *module, struct error *err);
/* The same without notes, which is quicker for most of the core kernel's functions. */
int subject_find_types(struct subject *subject, const char *name, const char *module,
		       struct error *err);
/* The prototype of a subject that has types, around `name` if there is one. The caller frees it. */
char *subject_spell(const struct subject *subject, const char *name);
void subject_release(struct subject *subject);

/* Follows a parameter, $retval or $current through its members and elements, to the last. */
int subject_follow(struct subject *subject, const char *text, struct kmember *value,
		   struct error *err);

enum variable_needs {
	NEEDS_RETURN = 1 << 0,
	NEEDS_RESULT = 1 << 1,
	NEEDS_PARAMETERS = 1 << 2,
};

struct probe_variable {
	const char *name; /* NULL ends the table; a last N stands for a number */
	const char *type; /* NULL if it has no one type */
	const char *help;
	unsigned int needs;
};

extern const struct probe_variable probe_variables[];

bool subject_has_variable(const struct subject *subject, const struct probe_variable *variable);
