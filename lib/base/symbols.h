/* A table of kernel symbols, from text in the form of /proc/kallsyms. */
#pragma once

#include "base/vec.h"

struct symbol {
	uint64_t addr;
	const char *name;
	const char *module; /* NULL in the core kernel */
	char type;
};

struct symbols {
	VEC(struct symbol); /* by address; of several names for one, the kernel's choice is first */
	char *text;
};

/* Takes over `text`. Lines that make no sense are skipped. */
void symbols_parse(struct symbols *symbols, char *text);
/* Adds more, from a `text` that it changes and that must outlive the table. */
void symbols_add(struct symbols *symbols, char *text);
void symbols_release(struct symbols *symbols);

/* The symbol that holds `addr`, or NULL if that is in doubt. */
const struct symbol *symbols_by_addr(const struct symbols *symbols, uint64_t addr);
/* The same without the doubt, for a table that has all that it will be asked. */
const struct symbol *symbols_at_or_below(const struct symbols *symbols, uint64_t addr);
/* The first symbol of that name. This searches the whole table. */
const struct symbol *symbols_by_name(const struct symbols *symbols, const char *name);

bool symbol_is_code(const struct symbol *symbol);

/* Cuts " [module]" from the end of a line of the kernel's, and returns the module or NULL. */
const char *symbol_cut_module(char *name);
