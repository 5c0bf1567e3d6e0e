/* Evaluates the DWARF expressions in CFI: PLT stubs, signal frames and realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/cursor.h"

/* Fails on a branch, so that no expression can loop, and on a value outside the sample. */
bool dwarf_expr_run(const Dwarf_Op *ops, size_t count, const struct cursor *cursor, uint64_t cfa,
		    uint64_t *result);
