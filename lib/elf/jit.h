/* The names that a process gives its generated code in /tmp/perf-PID.map. */
#pragma once

#include <time.h>

#include "base/user_frame.h"

struct jit;

/* Learns whose map to trust. If the process is gone, that is one of kft's user, newer than `since`.
 */
struct jit *jit_new(int pid, time_t since);
void jit_free(struct jit *jit);

/* Reads what has been added. */
void jit_refresh(struct jit *jit);
/* Names the frame from `back` bytes before its address. The name lasts until the next refresh. */
void jit_describe(struct jit *jit, unsigned int back, struct user_frame *frame);
