#include "run/overrides.h"

#include "kernel/users.h"
#include "run/guardian.h"
#include "run/undo.h"
#include "run/write.h"

int overrides_set(struct overrides *overrides, const char *instance, const char *option, bool on,
		  struct error *err)
{
	const struct tracefs *fs = overrides->fs;
	struct journal *journal = &overrides->journal;
	AUTO(mem) char *file = str_format("options/%s", option);
	AUTO(mem) char *path = buffer_path(instance, file);
	AUTO(mem) char *old = file_read_value(fs->fd, path);
	AUTO(mem) char *id = run_id_new();

	if (!old || str_eq(old, on ? "1" : "0"))
		return 0;
	if (journal->fd < 0 &&
	    (tracefs_check_writable(fs, err) < 0 || journal_create(journal, fs, id, err) < 0 ||
	     (overrides->guardian = guardian_start(fs, journal, err)) < 0))
		return -1;
	if (journal_add(journal, UNDO_WRITE, path, old, err) < 0 ||
	    tracefs_write(fs, path, on ? "1" : "0", false, err) < 0)
		return -1;
	journal_set_left(journal, undo_fingerprint(fs, path));
	return 0;
}

int overrides_undo(struct overrides *overrides, struct error *err)
{
	return overrides->journal.fd < 0 ? 0
					 : undo_journal(overrides->fs, &overrides->journal, err);
}

void overrides_release(struct overrides *overrides)
{
	journal_release(&overrides->journal);
	if (overrides->guardian > 0)
		guardian_wait(overrides->guardian);
}
