/* The functions of a program by address, under the names that people know them by. */
#pragma once

#include <gelf.h>

#include "base/vec.h"

struct symtab_entry {
	uint64_t start;
	uint64_t end;
	uint64_t reach;	 /* the highest end of this and all before it */
	const char *raw; /* belongs to the Elf */
	char *name;	 /* set by symtab_find() */
	bool is_local;
};

struct symtab {
	VEC(struct symtab_entry);
};

/* `elf` may be NULL, and must outlive the table. */
void symtab_add(struct symtab *table, Elf *elf);
void symtab_sort(struct symtab *table);
/* The innermost function whose size covers `addr`, or NULL. */
const struct symtab_entry *symtab_find(struct symtab *table, uint64_t addr);
void symtab_release(struct symtab *table);
