/* How the library tells the user of something that is no failure. cmd/ supplies the function. */
#pragma once

#include "base/base.h"

enum diag_level {
	DIAG_NOTE,
	DIAG_WARNING,
	DIAG_HINT,     /* what to do about the note or warning before it */
	DIAG_PROGRESS, /* shown on a terminal only, until the next diagnostic */
};

/* It may be called from any thread. */
typedef void diag_fn(enum diag_level level, const char *format, ...) PRINTF(2, 3);
