/* Standard output, sent through the user's pager if it is a terminal. Only one can be open. */
#pragma once

#include "base/writer.h"

/* Open it only once there are results, so that no error is hidden behind the pager. */
struct writer pager_open(void);
/* Flushes and releases `out`, and waits for the pager to exit. Returns 0 or the exit status. */
int pager_close(struct writer *out);
