/* A set of function patterns, each with marks. Plain names cost nothing, however many there are. */
#pragma once

#include "base/dict.h"
#include "base/pattern.h"
#include "event/names.h"
#include "spec/stored_filter.h"

/* More names than a kernel has functions; and every glob is tried on every function. */
#define MAX_STORED_PATTERNS 250000
#define MAX_STORED_GLOBS 256

/* The mark of an address that has no symbol. */
#define RULE_UNKNOWN_NAME (1U << 31)

struct rule {
	char *text;
	struct pattern pattern;
	unsigned int marks;
	bool matched;
	struct strings others; /* the first few matches that the user may not expect */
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
	struct dict plain;
	struct map by_addr; /* the marks of each function that has been asked about */
	uint64_t releases;  /* of the names, when that was begun */
	struct buf key;
};

/* Whether the patterns that a file stores are within those limits. */
bool rules_fit(const struct stored_filter *filter);

/* What is no pattern matches nothing, and is left out. */
void rules_add(struct rules *rules, const char *text, unsigned int marks);
void rules_add_all(struct rules *rules, const struct strings *texts, unsigned int marks);
void rules_release(struct rules *rules);

/* The marks of all the rules that match. `module` is NULL in the core kernel. */
unsigned int rules_match(struct rules *rules, const char *name, const char *module);
/* The same for the function at `addr`, with a cache. */
unsigned int rules_match_address(struct rules *rules, struct names *names, uint64_t addr);

/* "sys_read" in a name such as __x64_sys_read; otherwise NULL. */
const char *syscall_of_entry(const char *name);
