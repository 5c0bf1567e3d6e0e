/*
 * Describes what a probe on a function can read, for listing and completion. Only a system call's
 * parameters need tracefs, and therefore root.
 */
#pragma once

#include "probe/cast.h"

/*
 * Lists the text symbols of /proc/kallsyms, which needs no privilege. A few of them cannot be
 * traced; only tracefs shows which.
 */
void describe_functions(struct functions *all);

/* Set the first three members, and leave the rest zero. */
struct subject {
	bool is_return;
	bool is_user;
	const char *tracefs_dir; /* NULL to look for it */
	bool is_syscall, is_tracepoint;
	char *name;   /* without a clone's suffix */
	char *module; /* NULL in the core kernel */
	struct strings notes;
	bool has_types;
	struct kfunction function; /* valid if BTF describes it */
	struct error untyped;	   /* why BTF does not describe it */
	struct kernel_types types;
	struct prober prober;
	struct kernel kernel; /* opened for a system call */
	/* These are set by subject_find_source(). */
	struct debuginfo *debuginfo;
	struct source_points points;
	struct strings locations;
	bool is_inside; /* past the function's start, or inlined */
};

/* Fails if the kernel has no such function, but not if it only lacks the function's types. */
int subject_find(struct subject *subject, const char *name, const char *module, struct error *err);
/* Like subject_find(), but without notes. That is faster for most core kernel functions. */
int subject_find_types(struct subject *subject, const char *name, const char *module,
		       struct error *err);
/* Describes the place that is the request's spec by DWARF, with its local variables. */
int subject_find_source(struct subject *subject, const struct probe_request *request,
			struct error *err);
/* The C prototype of a subject that has types. `name` may be NULL. The caller frees it. */
char *subject_spell(const struct subject *subject, const char *name);
void subject_release(struct subject *subject);

/* Where a cast at the subject looks for its type. */
struct type_scope subject_types(struct subject *subject);
/*
 * Resolves an argument such as "file->f_path.dentry" to its last member or element, and lists the
 * members of that if `members` is not NULL. Their names last until the next call.
 */
int subject_follow(struct subject *subject, const char *text, struct kmember *last,
		   struct kmembers *members, struct error *err);

enum variable_needs {
	NEEDS_RETURN = 1 << 0,
	NEEDS_RESULT = 1 << 1,
	NEEDS_PARAMETERS = 1 << 2,
	NEEDS_ENTRY = 1 << 3,
};

struct probe_variable {
	const char *name; /* NULL ends the table; a last N stands for a number */
	const char *type; /* NULL if its type varies */
	const char *help;
	unsigned int needs;
};

extern const struct probe_variable probe_variables[];

bool subject_has_variable(const struct subject *subject, const struct probe_variable *variable);
