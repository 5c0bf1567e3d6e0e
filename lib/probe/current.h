/* How an event probe reaches the running task, given only the CPU's number. */
#pragma once

#include "probe/prober.h"

/* The address of the task is the word at table[cpu] + offset. */
struct current_path {
	uint64_t table;
	int32_t offset; /* a probe's offsets have only 32 bits */
};

/* Needs the kernel's symbols. Returns NULL, or else what the kernel lacks for it. */
const char *current_path_find(struct current_path *path, struct prober *prober);
