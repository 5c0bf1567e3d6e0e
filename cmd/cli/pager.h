/* Standard output, through the user's pager where it is a terminal. One can be open at a time. */
#pragma once

#include "base/writer.h"

/* Open it only once there are results, so that no error is hidden behind the pager. */
struct writer pager_open(void);
/* Flushes and releases `out`, and waits for the reader. Returns 0 or the exit status. */
int pager_close(struct writer *out);
