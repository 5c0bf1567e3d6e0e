/* Hits that kprobes had to skip: a return probe had no slot free, or one probe hit inside another.
 */
#pragma once

#include "kernel/tracefs.h"

/* The kernel's running count for these "group:name" events, on the whole machine. */
uint64_t kprobe_misses(const struct tracefs *fs, const struct strings *events);
