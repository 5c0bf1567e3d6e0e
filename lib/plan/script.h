/* Changes to tracefs as a POSIX shell script. */
#pragma once

#include "plan/plan.h"

/* Writes a script that traces, prints the kernel's text output, and undoes every step. */
int plan_script(struct buf *out, const struct plan *plan, const char *tracefs,
		const struct target *target, struct error *err);

/* The first lines of any such script, which set $T. `comment` is one line. */
void script_begin(struct buf *out, const char *comment, const char *tracefs);
/* Writes a step that needs no ids from the run: a mkdir, a write or an append. */
void script_step(struct buf *out, const struct step *step);
void script_undo(struct buf *out, enum undo undo, const char *path, const char *old_value);
