/* Synthesizes mmap samples for a running process from /proc. */
#pragma once

#include "source/live/spool.h"

/* Appends a copy of `like` per executable mapping. False if the thread has none or has exited. */
bool proc_maps_read(struct samples *samples, const struct sample *like);
