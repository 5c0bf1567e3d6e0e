/* A set of function patterns, each with marks. Plain names cost nothing, however many there are. */
#pragma once

#include "base/map.h"
#include "base/pattern.h"
#include "base/vec.h"

struct rule {
	char *text;
	struct pattern pattern;
	unsigned int marks;
	bool matched;
	struct strings others; /* the first few names that it matched, besides the one typed */
	bool has_entry;	       /* it has matched an architecture's entry of a system call */
	struct rule *next_alike;
};

struct rule_list {
	VEC(struct rule *);
};

/* One that is zeros is empty. */
struct rules {
	bool syscalls;	      /* sys_NAME matches that call's entry, on any architecture */
	struct rule_list all; /* in the order of adding */
	struct rule_list globs;
	struct map plain;
};

/* Whether it has to be tried on every function. */
bool rule_is_glob(const char *text);

/* What is no pattern matches nothing, and is left out. */
void rules_add(struct rules *rules, const char *text, unsigned int marks);
void rules_add_all(struct rules *rules, const struct strings *texts, unsigned int marks);
void rules_release(struct rules *rules);

/* The marks of all the rules that match. `module` is NULL in the core kernel. */
unsigned int rules_match(struct rules *rules, const char *name, const char *module);

/* "sys_read" in a name such as __x64_sys_read; otherwise NULL. */
const char *syscall_of_entry(const char *name);
