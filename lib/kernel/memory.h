/* How much more memory can be used before something is swapped out, throttled or killed. */
#pragma once

#include "base/base.h"

/* Each is in bytes, or UINT64_MAX if there is no known limit. */
struct free_memory {
	uint64_t machine; /* MemAvailable */
	uint64_t cgroup;  /* under the tightest limit of this process's cgroup and its ancestors */
};

/* `root` is "", except in tests. */
struct free_memory free_memory_read(const char *root);
