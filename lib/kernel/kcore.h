/* The running kernel's memory. */
#pragma once

#include "base/base.h"

/* Returns false if /proc/kcore is absent, hidden as in a container, or lacks the address. */
bool kcore_read(uint64_t address, uint64_t *word);
