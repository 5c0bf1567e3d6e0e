/* The DWARF expressions of call frame information: PLT stubs, signal frames, realigned stacks. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/cursor.h"

/* Fails at a branch, so that none can loop, and at whatever the sample does not hold. */
bool dwarf_expr_run(const Dwarf_Op *ops, size_t count, const struct cursor *cursor, uint64_t cfa,
		    uint64_t *result);
