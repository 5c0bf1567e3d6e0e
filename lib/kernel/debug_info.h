/* Finds the DWARF of the running kernel or of a loaded module, and checks it by build ID. */
#pragma once

#include "elf/debuginfo.h"

/*
 * `module` is NULL for the core kernel. `file` is NULL to look where distributions install it; it
 * may be any loaded module's file if `module` is NULL. Fails with ENODATA if none is installed.
 */
struct debuginfo *kernel_debuginfo_open(const char *module, const char *file, struct error *err);
