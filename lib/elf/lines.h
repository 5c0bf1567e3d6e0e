/* Source lines by address. It has its own index, as clang writes no .debug_aranges for libdw's. */
#pragma once

#include <elfutils/libdw.h>

#include "base/vec.h"

struct unit_range {
	uint64_t start;
	uint64_t end;
	Dwarf_Die unit;
};

struct lines {
	VEC(struct unit_range);
};

/* `dwarf` must outlive the index, and owns the names that it gives. */
void lines_index(struct lines *lines, Dwarf *dwarf);
/* The source file, or NULL. */
const char *lines_find(const struct lines *lines, uint64_t addr, int *line);
