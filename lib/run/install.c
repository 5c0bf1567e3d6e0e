#include "run/install.h"

#include "run/apply.h"
#include "run/guardian.h"
#include "run/undo.h"

static int take_steps(const struct applier *applier, struct error *err)
{
	struct error later;

	vec_each(step, applier->plan) {
		if (apply_step(applier, step, err) == 0)
			continue;
		if (undo_journal(&applier->kernel->fs, applier->journal, &later) < 0)
			error_add_hint(err, "the undo failed too: %s", later.message);
		return -1;
	}
	return 0;
}

int install_plan(const struct kernel *kernel, const struct plan *plan, struct error *err)
{
	AUTO(mem) char *id = run_id_new();
	struct journal journal;
	int guardian = -1, result = journal_create(&journal, id, err);

	if (result == 0) {
		guardian = guardian_start(&kernel->fs, &journal, err);
		result = guardian < 0
				 ? -1
				 : take_steps(&(struct applier){kernel, plan, &journal, NULL}, err);
		if (result == 0 || guardian < 0)
			journal_remove(&journal);
	}
	journal_release(&journal);
	/* After a failed undo the guardian tries again, for which it needs the caller's lock. */
	if (result == 0)
		guardian_wait(guardian);
	return result;
}
