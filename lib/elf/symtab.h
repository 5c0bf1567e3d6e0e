/* The functions of a binary, sorted by their offsets in the file. */
#pragma once

#include "base/vec.h"

struct elf_symbol {
	const char *name; /* with any @VERSION or @@VERSION */
	char *demangled;  /* set by symtab_find() */
	uint64_t offset;
	uint64_t size;
	uint64_t max_end; /* the highest end of this symbol and all earlier ones */
	uint8_t type;	  /* STT_FUNC, STT_GNU_IFUNC, or STT_NOTYPE for an assembler label */
	bool is_local;
};

struct symtab {
	VEC(struct elf_symbol);
	struct strings versioned_names; /* the other names belong to libelf */
};

/* Call it after the last symbol is added. It also drops duplicates. */
void symtab_sort(struct symtab *table);
/* The innermost function that contains `offset`, under its best alias; or NULL. */
const struct elf_symbol *symtab_find(struct symtab *table, uint64_t offset);
void symtab_release(struct symtab *table);

/* A symbol's name without its version, and demangled without parameters. The caller frees it. */
char *symbol_demangle(const char *raw);
/* The same with what tells overloads apart: C++'s parameters, or Rust's hashes. */
char *symbol_signature(const char *raw);
/* Like strcmp(), but it ignores versions. */
int symbol_compare_names(const char *a, const char *b);
