/*
 * Every return that function_graph traces passes through the kernel's return_to_handler, with the
 * result still in its register. One hardware breakpoint there gives the result of every function.
 */
#pragma once

#include <linux/perf_event.h>

#include "kernel/kernel.h"

/* The hook's address, or 0 unless every CPU accepts a breakpoint on it. Needs the symbols. */
uint64_t return_hook_find(const struct kernel *kernel);
/* A disabled breakpoint at `address`, which samples the result register at each hit. */
struct perf_event_attr return_hook_event(uint64_t address);
