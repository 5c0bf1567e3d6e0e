#include "run/apply.h"

#include "kernel/modules.h"
#include "run/undo.h"
#include "run/write.h"

static int give_back(const struct applier *applier, const char *path, struct error *err)
{
	vec_each(entry, applier->journal)
		if (str_eq(entry->path, path))
			return undo_entry(&applier->kernel->fs, applier->journal, entry, err);
	return 0;
}

static int write_ids(const struct applier *applier, const struct step *step, struct error *err)
{
	unsigned int role = step->action == ACTION_WRITE_OWN ? ROLE_KFT : ROLE_TRACED;
	AUTO(mem) char *ids = task_snapshot_ids(applier->snapshot, 0, role);

	/* To the kernel, an empty list means every task. So a cgroup's starts with an idle one. */
	if (!*ids && applier->snapshot->cgroup->path) {
		free(ids);
		ids = str_format("%d", applier->idle_task);
	}
	if (*ids)
		return tracefs_write(&applier->kernel->fs, step->path, ids, false, err);
	error_fill(err, ESRCH, STATUS_FAILURE, "the target ended before tracing could start");
	return error_hint(err, "to trace a short-lived program, give its command to kft");
}

static int write_value(const struct applier *applier, const struct step *step, struct error *err)
{
	const struct kernel *kernel = applier->kernel;

	/* Line numbers are those of the list that kft read, and a module can shift them. */
	if (step->quick_value &&
	    tracefs_write(&kernel->fs, step->path, step->quick_value, false, err) == 0 &&
	    (!applier->plan->needs_modules || !modules_changed(kernel->modules)))
		return 0;
	return tracefs_write(&kernel->fs, step->path, step->value, false, err);
}

int apply_step(const struct applier *applier, const struct step *step, struct error *err)
{
	const struct tracefs *fs = &applier->kernel->fs;
	int result = 0;

	if (step->undo &&
	    journal_add(applier->journal, step->undo, step->path, step->old_value, err) < 0)
		return -1;
	switch (step->action) {
	case ACTION_MKDIR:
		result = tracefs_mkdir(fs, step->path, err);
		break;
	case ACTION_APPEND:
		result = tracefs_write(fs, step->path, step->value, true, err);
		break;
	case ACTION_WRITE:
		result = write_value(applier, step, err);
		break;
	case ACTION_WRITE_TARGETS:
	case ACTION_WRITE_OWN:
		result = write_ids(applier, step, err);
		break;
	case ACTION_SAVE:
		return 0;
	case ACTION_GIVE_BACK:
		result = give_back(applier, step->path, err);
		break;
	}
	/* Nothing was made, and what has that name may be somebody else's. */
	if (result < 0 && (step->undo == UNDO_RMDIR || step->undo == UNDO_APPEND))
		journal_set_done(applier->journal, vec_last(applier->journal));
	if (result == 0 && step->undo == UNDO_WRITE)
		journal_set_left(applier->journal, undo_fingerprint(fs, step->path));
	return result;
}

int apply_more_targets(const struct applier *applier, size_t first, struct error *err)
{
	AUTO(mem) char *ids = task_snapshot_ids(applier->snapshot, first, ROLE_TRACED);

	vec_each(step, applier->plan)
		if (step->action == ACTION_WRITE_TARGETS &&
		    tracefs_write(&applier->kernel->fs, step->path, ids, true, err) < 0)
			return -1;
	return 0;
}
