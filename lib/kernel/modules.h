/* Kernel modules, loaded and installed. Names are spelt with underscores. */
#pragma once

#include "base/base.h"

bool module_is_loaded(const char *name);
/* Whether modprobe would find it for the running kernel. */
bool module_is_installed(const char *name);
/* A value that changes whenever a module comes, goes or finishes loading. */
uint64_t modules_signature(void);
