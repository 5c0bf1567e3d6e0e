/* Which system calls a run is to trace, and how much of each. */
#pragma once

#include "syscall/numbers.h"

#define DEFAULT_DATA_SIZE 32

struct syscall_request {
	bool on;
	struct syscall_set set;
	uint64_t data_size;  /* of each buffer; 0 for the default */
	bool without_memory; /* only names, results and times are needed */
	/* The kernel may then leave out the rest. */
	bool only_failures;
	uint64_t least_duration;
};
