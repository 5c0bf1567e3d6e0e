#include "run/neighbours.h"

#include "base/pattern.h"
#include "kernel/users.h"
#include "run/undo.h"

static const char *pending_reliance(const struct plan *plan, const struct journal *journal)
{
	vec_each(entry, journal)
		vec_each(setting, &plan->relies_on)
			if (journal->alive && !entry->done && str_eq(entry->path, setting->path))
				return setting->path;
	return NULL;
}

int neighbours_check(const struct tracefs *fs, const struct plan *plan, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (journal_list(fs, &names, err) < 0)
		return -1;
	vec_each(name, &names) {
		AUTO(journal) struct journal journal = JOURNAL_INIT;
		const char *path = journal_open(&journal, fs, *name, err) < 0
					   ? NULL
					   : pending_reliance(plan, &journal);

		if (!path)
			continue;
		error_fill(err, EBUSY, STATUS_FAILURE,
			   "cannot graph: all graphs share %s, and it is in use by kft (pid %d)",
			   path, journal.pid);
		return error_hint(err, "wait for it to end; it will then put the old value back");
	}
	return 0;
}

void neighbours_watch(const struct tracefs *fs, struct plan *plan)
{
	vec_each(setting, &plan->relies_on)
		setting->fingerprint = undo_fingerprint(fs, setting->path);
}

void neighbours_changes(const struct tracefs *fs, const struct plan *plan, struct strings *paths)
{
	vec_each(setting, &plan->relies_on)
		if (setting->fingerprint != undo_fingerprint(fs, setting->path))
			strings_add(paths, setting->path);
	vec_each(buffer, &plan->buffers) {
		AUTO(mem) char *path = buffer_path(buffer->instance, "tracing_on");
		AUTO(mem) char *on = file_read_value(fs->fd, path);

		if (on && str_eq(on, "0"))
			strings_add(paths, path);
	}
}

static bool has_journal(const struct strings *journals, const char *instance)
{
	vec_each(name, journals) {
		const char *id =
			*name + (str_starts(*name, INSTANCE_PREFIX) ? strlen(INSTANCE_PREFIX) : 0);

		if (!strncmp(instance + strlen(INSTANCE_PREFIX), id,
			     strspn(id, "0123456789abcdef-") - (id != *name)))
			return true;
	}
	return false;
}

void neighbours_strays(const struct tracefs *fs, struct strings *instances)
{
	AUTO(strings) struct strings all = {0};
	AUTO(strings) struct strings journals = {0};
	struct error ignored;

	instances_list(fs, &all);
	if (journal_list(fs, &journals, &ignored) < 0)
		return;
	vec_each(instance, &all) {
		AUTO(strings) struct strings readers = {0};

		if (!glob_matches(INSTANCE_PREFIX "[0-9]*-[0-9a-f]*", *instance) ||
		    has_journal(&journals, *instance))
			continue;
		buffer_readers(fs, *instance, &readers);
		if (!readers.len)
			strings_add(instances, *instance);
	}
}
