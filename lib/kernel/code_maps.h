/*
 * Where the code of the kernel and of each module starts, as "ADDRESS NAME" with perf's names. An
 * address that the kernel hides is left out.
 */
#pragma once

#include "base/symbols.h"

/* It is fast, because it reads only the start of /proc/kallsyms. */
void code_maps_add_kernel(struct strings *maps);
/* Adds the loaded modules that are not yet in the list. */
void code_maps_add_modules(struct strings *maps);
/* Adds both from a whole table of symbols. A module is taken to start at its first function. */
void code_maps_add_symbols(struct strings *maps, const struct symbols *symbols);
