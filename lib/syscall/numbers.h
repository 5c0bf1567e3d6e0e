/* The names of this architecture's system calls, and choosing among them by name or class. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/vec.h"

struct syscall_numbers {
	VEC(struct syscall_number);
};

/* The caller frees the list with vec_free(). It is empty where there is no 32-bit ABI. */
struct syscall_numbers syscall_numbers(bool is_32);

struct syscall_class {
	const char *name; /* with its %; NULL ends the table */
	const char *help;
	const char *members; /* globs, with spaces between them */
};

extern const struct syscall_class syscall_classes[];

/* Whether one of the words, which have single spaces between them, is `word`. */
bool has_word(const char *words, const char *word);
bool syscall_class_has(const struct syscall_class *group, const char *name);

/* Names, globs and classes. One that is all zeros has every call. */
struct syscall_set {
	struct strings wanted; /* empty for all */
	struct strings unwanted;
};

/* Adds a list with commas. A ! leaves out that item and the rest. Errors suggest the nearest. */
int syscall_set_add(struct syscall_set *set, const char *list, struct error *err);
bool syscall_set_has(const struct syscall_set *set, const char *name);
void syscall_set_release(struct syscall_set *set);

static inline bool syscall_set_is_all(const struct syscall_set *set)
{
	return !set->wanted.len && !set->unwanted.len;
}
