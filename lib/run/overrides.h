/* Changes options of another tool's buffer for a moment. They come back even if kft is killed. */
#pragma once

#include "run/journal.h"

/* Hold tracefs_lock() from the first change to overrides_undo(). */
struct overrides {
	const struct tracefs *fs;
	struct journal journal;
	int guardian;
};

#define OVERRIDES_INIT(tracefs) ((struct overrides){(tracefs), JOURNAL_INIT, 0})

/* It does nothing if the option has that value, or this kernel lacks it. */
int overrides_set(struct overrides *overrides, const char *instance, const char *option, bool on,
		  struct error *err);
int overrides_undo(struct overrides *overrides, struct error *err);
/* Call it without the lock. */
void overrides_release(struct overrides *overrides);
