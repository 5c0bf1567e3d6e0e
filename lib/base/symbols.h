/* A kernel symbol table, parsed from text in the format of /proc/kallsyms. */
#pragma once

#include "base/vec.h"

struct symbol {
	uint64_t addr;
	const char *name;
	const char *module; /* NULL in the core kernel */
	char type;
};

struct symbols {
	VEC(struct symbol); /* sorted by address; among aliases, the kernel's choice is first */
	char *text;
};

/* Takes ownership of `text`. Malformed lines are skipped. */
void symbols_parse(struct symbols *symbols, char *text);
/* Adds more symbols. `text` is modified in place, and must outlive the table. */
void symbols_add(struct symbols *symbols, char *text);
void symbols_release(struct symbols *symbols);

/* Returns the symbol that contains `addr`, or NULL if `addr` may lie past its end. */
const struct symbol *symbols_by_addr(const struct symbols *symbols, uint64_t addr);
/* Like symbols_by_addr() without the range check, for a table known to cover every lookup. */
const struct symbol *symbols_at_or_below(const struct symbols *symbols, uint64_t addr);
/* Returns the first symbol with this name, or else one that LTO renamed, by linear search. */
const struct symbol *symbols_by_name(const struct symbols *symbols, const char *name);

/*
 * The length of a name without the ".llvm.N" that clang's LTO gives a static symbol. Unlike a clone
 * such as NAME.isra.0, such a function keeps its prototype, which BTF has under the plain name.
 */
size_t symbol_plain_length(const char *name);
/* Whether `name` is `plain` with that suffix. */
bool symbol_is_renamed(const char *name, const char *plain);

bool symbol_is_code(const struct symbol *symbol);
/* True if its value is a per-CPU offset. Those overlap user addresses, so they never name one. */
bool symbol_is_per_cpu(const struct symbol *symbol);

/* Strips a trailing " [module]" from `name`, and returns the module name or NULL. */
const char *symbol_cut_module(char *name);
