#include "run/undo.h"

#include <unistd.h>

#include "base/map.h"
#include "kernel/users.h"
#include "run/write.h"

/* A dead process closes its files in no set order, so its buffers may stay busy for a moment. */
#define BUSY_PATIENCE NS_PER_S
#define BUSY_RETRY_US 20000

uint64_t undo_fingerprint(const struct tracefs *fs, const char *path)
{
	AUTO(mem) char *text = file_read(fs->fd, path);
	uint64_t sum = 0;

	/* Lists come in hash order, and lose or gain the lines of a module as it goes or comes. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line != '#' && !strstr(line, ":mod:") &&
		    !(str_ends(line, "]") && strstr(path, "set_")))
			sum += hash_bytes(line, strlen(line));
	return sum;
}

bool undo_is_needed(const struct tracefs *fs, const struct journal_entry *entry)
{
	if (entry->done || !tracefs_has(fs, entry->path))
		return false;
	if (entry->undo == UNDO_WRITE_IDS) {
		AUTO(mem) char *tracer = file_read_value(fs->fd, "current_tracer");

		return !tracer || str_eq(tracer, "nop");
	}
	return !entry->has_left || entry->left == undo_fingerprint(fs, entry->path);
}

static int try_undo(const struct tracefs *fs, const struct journal_entry *entry, struct error *err)
{
	if (entry->undo == UNDO_RMDIR)
		return tracefs_rmdir(fs, entry->path, err);
	bool is_line = entry->undo == UNDO_APPEND;

	if (tracefs_write(fs, entry->path, entry->old_value, is_line, err) == 0)
		return 0;
	/* What the line was to remove is gone already. */
	return is_line && err->code == ENOENT ? 0 : -1;
}

static int name_holder(const struct tracefs *fs, const struct journal_entry *entry,
		       struct error *err)
{
	AUTO(strings) struct strings readers = {0};

	if (entry->undo == UNDO_APPEND)
		return error_hint(
			err, "another tool uses a probe of kft's: end that, then run 'kft clean'");
	buffer_readers(fs, entry->undo == UNDO_RMDIR ? basename(entry->path) : "", &readers);
	return error_hint(err, "%s has it open: end that, then run 'kft clean'",
			  readers.len ? readers.at[0] : "another process");
}

int undo_entry(const struct tracefs *fs, struct journal *journal, struct journal_entry *entry,
	       struct error *err)
{
	uint64_t deadline = monotonic_ns() + BUSY_PATIENCE;
	bool needed = undo_is_needed(fs, entry);

	while (needed && try_undo(fs, entry, err) < 0) {
		if (err->code != EBUSY)
			return -1;
		if (monotonic_ns() > deadline)
			return name_holder(fs, entry, err);
		usleep(BUSY_RETRY_US);
	}
	if (!entry->done)
		journal_set_done(journal, entry);
	return 0;
}

/* An instance that cannot be removed can at least be made to cost nothing. */
static void quieten(const struct tracefs *fs, const struct journal_entry *instance)
{
	static const char *const settings[][2] = {
		{"tracing_on", "0"}, {"events/enable", "0"}, {"current_tracer", "nop"}};
	struct error ignored;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		AUTO(mem) char *path = str_format("%s/%s", instance->path, settings[i][0]);

		tracefs_write(fs, path, settings[i][1], false, &ignored);
	}
}

int undo_journal(const struct tracefs *fs, struct journal *journal, struct error *err)
{
	bool busy = false, failed = false;

	for (size_t i = journal->len; i--;) {
		struct journal_entry *entry = &journal->at[i];
		struct error failure;

		/* While a tracer of ours is stuck on, putting its filters back would widen it. */
		if ((busy && entry->undo != UNDO_RMDIR && entry->undo != UNDO_APPEND) ||
		    undo_entry(fs, journal, entry, &failure) == 0)
			continue;
		if (!failed)
			*err = failure;
		failed = true;
		busy |= entry->undo == UNDO_RMDIR || str_eq(entry->path, "current_tracer") ||
			(failure.code == EBUSY && entry->undo != UNDO_APPEND);
		if (entry->undo == UNDO_RMDIR)
			quieten(fs, entry);
		/* An old value that the kernel no longer takes, as after an rmmod, never will be.
		 */
		else if (failure.code == EINVAL)
			journal_set_done(journal, entry);
	}
	bool all_done = true;

	vec_each(entry, journal)
		all_done &= entry->done;
	if (all_done)
		journal_remove(journal);
	return failed ? -1 : 0;
}

int undo_dead_runs(const struct tracefs *fs, struct strings *cleaned, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	int result = journal_list(fs, &names, err);

	vec_each(name, &names) {
		AUTO(journal) struct journal journal = JOURNAL_INIT;
		struct error failure;

		if (journal_open(&journal, fs, *name, &failure) == 0 &&
		    (journal.alive || undo_journal(fs, &journal, &failure) == 0)) {
			if (!journal.alive && journal.len)
				strings_addf(cleaned, "pid %d (%s)", journal.pid, journal.command);
		} else if (failure.code != ENOENT) {
			*err = failure;
			result = -1;
		}
	}
	return result;
}
