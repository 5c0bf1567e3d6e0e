/* Puts tracefs back as a journal says it was. Call these under tracefs_lock(). */
#pragma once

#include "run/journal.h"

/* What the journal keeps of a file's content, to tell later whether somebody else changed it. */
uint64_t undo_fingerprint(const struct tracefs *fs, const char *path);

/* Whether the step is not yet undone, and nobody else has changed the same thing since. */
bool undo_is_needed(const struct tracefs *fs, const struct journal_entry *entry);
int undo_entry(const struct tracefs *fs, struct journal *journal, struct journal_entry *entry,
	       struct error *err);
/* Undoes every entry, the last first, and removes the journal. On failure the journal stays. */
int undo_journal(const struct tracefs *fs, struct journal *journal, struct error *err);
/* The same for each dead run. It adds a description of each that it cleaned up after. */
int undo_dead_runs(const struct tracefs *fs, struct strings *cleaned, struct error *err);
