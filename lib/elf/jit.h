/* Symbols for JIT-compiled code, from /tmp/perf-PID.map. */
#pragma once

#include <time.h>

#include "base/user_frame.h"

struct jit;

/*
 * Reads the process's owner and start time, which its map must match. If the process has exited,
 * the map must belong to kft's user and be newer than `since`.
 */
struct jit *jit_new(int pid, time_t since);
void jit_free(struct jit *jit);

/* Reads the lines that were added to the map since the last call. */
void jit_refresh(struct jit *jit);
/* Looks up `back` bytes before the frame's address. The name is valid until the next refresh. */
void jit_describe(struct jit *jit, unsigned int back, struct user_frame *frame);
