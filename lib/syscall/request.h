/* Which system calls to trace, and how much data to copy. */
#pragma once

#include "syscall/numbers.h"

#define DEFAULT_DATA_SIZE 32

struct syscall_request {
	bool on;
	struct syscall_set set;
	uint64_t data_size;  /* bytes per data buffer; 0 for the default */
	bool without_memory; /* only names, results and times are needed */
	bool signals;	     /* also signals, and the ends of processes */
	/* Filters that the BPF program may apply. */
	bool only_failures;
	uint64_t least_duration;
};
