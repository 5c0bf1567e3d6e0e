/*
 * Rules out the units that have no code from a file. libdw decodes, sorts and keeps a unit's whole
 * line table to list its files, which takes seconds and gigabytes for all the units of a kernel.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* False only if the header of the unit's line table has no name that ends in `name`. */
bool unit_may_have_file(Dwarf_Die *unit, const char *name);
