/* This architecture's system call table, and selection of calls by name, glob or class. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/vec.h"

struct syscall_number {
	const char *name;
	int nr;
};

struct syscall_numbers {
	VEC(struct syscall_number);
};

/* The caller frees the list with vec_free(). It is empty where there is no 32-bit ABI. */
struct syscall_numbers syscall_numbers(bool is_32);

struct syscall_class {
	const char *name; /* includes the %; NULL ends the table */
	const char *help;
	const char *members; /* space-separated globs */
};

extern const struct syscall_class syscall_classes[];

bool syscall_class_has(const struct syscall_class *group, const char *name);

/* A selection of system calls by name, glob or class. {0} selects every call. */
struct syscall_set {
	struct strings wanted; /* empty for all */
	struct strings unwanted;
};

/* Adds a comma-separated list. "!" excludes its item and all later ones. Errors suggest a name. */
int syscall_set_add(struct syscall_set *set, const char *list, struct error *err);
bool syscall_set_has(const struct syscall_set *set, const char *name);
void syscall_set_release(struct syscall_set *set);

static inline bool syscall_set_is_all(const struct syscall_set *set)
{
	return !set->wanted.len && !set->unwanted.len;
}
