/* Kernel modules, loaded and installed. Names are spelt with underscores. */
#pragma once

#include "base/base.h"

bool module_is_loaded(const char *name);
/* Whether modprobe would find it for the running kernel. */
bool module_is_installed(const char *name);
/* The file that modprobe would load, for the caller to free; or NULL. */
char *module_file(const char *name);
bool module_is_built_in(const char *name);
/* The loaded modules and their addresses, as text that the caller frees. */
char *modules_snapshot(void);
/* True if a module has been loaded or unloaded since the snapshot, or if that is NULL. */
bool modules_changed(const char *snapshot);
