/*
 * A symbol table that grows by pieces, with look-ups in between. Sorting all of it for each piece
 * would take quadratic time, so later pieces wait in runs, each under half of the one before.
 */
#pragma once

#include "base/symbols.h"

struct symbol_runs {
	VEC(struct symbols);
};

/* `table` comes before the runs, and has the first piece at least. `text` must outlive both. */
void symbol_runs_add(struct symbol_runs *runs, struct symbols *table, char *text);
/* As symbols_at_or_below(), of all the pieces. */
const struct symbol *symbol_runs_find(const struct symbol_runs *runs, const struct symbols *table,
				      uint64_t addr);
void symbol_runs_release(struct symbol_runs *runs);
