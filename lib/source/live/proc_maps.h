/* Makes samples of a running process's executable mappings. */
#pragma once

#include "source/live/spool.h"

/* Appends one like `like` for each that its thread has now. False if it has none, or is gone. */
bool proc_maps_read(struct samples *samples, const struct sample *like);
