#include "run/install.h"

#include "kernel/features.h"
#include "plan/budget.h"
#include "plan/probes.h"
#include "plan/script.h"
#include "probe/registry_record.h"
#include "run/apply.h"
#include "run/guardian.h"
#include "run/undo.h"

#define EVENT_NAME_MAX 63

void installation_release(struct installation *probes)
{
	vec_each(probe, probes)
		probe_release(probe);
	vec_free(probes);
}

static bool is_repeated(const struct installation *probes, const struct probe *probe)
{
	for (const struct probe *earlier = probes->at; earlier < probe; earlier++)
		if (str_eq(earlier->group, probe->group) && str_eq(earlier->name, probe->name))
			return true;
	return false;
}

/*
 * The first event that the probe would make and the kernel has, as "group:name" to free. The kernel
 * would not refuse it, but add a site to somebody's event.
 */
static char *find_clash(const struct tracefs *fs, const struct probe *probe)
{
	AUTO(probe_lowered) struct probe_lowered lowered = {0};

	probe_lower(probe, probe->group, &lowered);
	for (size_t i = lowered.len; i--;) {
		const char *removal = lowered.at[i].remove;
		AUTO(mem) char *path = str_format("events/%s", removal ? removal + 2 : "");

		if (removal && tracefs_has(fs, path)) {
			*strrchr(path, '/') = ':';
			return str_dup(path + strlen("events/"));
		}
	}
	return NULL;
}

static int check_name(const struct installation *probes, const struct probe *probe,
		      const struct tracefs *fs, struct error *err)
{
	AUTO(mem) char *clash = find_clash(fs, probe);

	if (!clash && !is_repeated(probes, probe))
		return 0;
	if (clash) {
		error_fill(err, EEXIST, STATUS_FAILURE,
			   "cannot add '%s': the event %s exists already", probe->spec, clash);
		error_add_hint(err, "'kft probe list %s' shows it", clash);
	} else {
		error_fill(err, EEXIST, STATUS_USAGE, "two probes would be named %s:%s",
			   probe->group, probe->name);
	}
	return error_hint(err, "write EVENT=FUNC to choose a name, or give --force to number it");
}

static int settle_name(const struct installation *probes, struct probe *probe,
		       const struct tracefs *fs, struct error *err)
{
	AUTO(mem) char *stem = str_dup(probe->name);

	if (group_is_temporary(probe->group)) {
		error_fill(err, EINVAL, STATUS_USAGE,
			   "the group '%s' is named like those of kft's runs", probe->group);
		return error_hint(err, "choose another");
	}
	for (int number = 1; check_name(probes, probe, fs, err) < 0; number++) {
		AUTO(mem) char *suffix = str_format("_%d", number);

		if (!probes->renumber)
			return -1;
		free(probe->name);
		probe->name =
			str_format("%.*s%s", EVENT_NAME_MAX - (int)strlen(suffix), stem, suffix);
	}
	return 0;
}

static int cannot_last(const char *tracepoint, struct error *err)
{
	error_fill(err, ENOTSUP, STATUS_FAILURE, "cannot add a lasting probe on %s", tracepoint);
	error_add_hint(err,
		       "this kernel lacks tracepoint probes (%s), or allows "
		       "one for each tracepoint and has it in use",
		       features[FEATURE_FPROBES].needs);
	return error_hint(err, "'kft probe run' and --probe work all the same");
}

static int plan_probes(struct plan *plan, struct installation *probes, const struct kernel *kernel,
		       const char *id, struct error *err)
{
	AUTO(mem) char *instance = str_format(PROBE_INSTANCE_PREFIX "%s", id);

	vec_each(probe, probes) {
		AUTO(probe_lowered) struct probe_lowered lowered = {0};

		if (settle_name(probes, probe, &kernel->fs, err) < 0)
			return -1;
		probe_lower(probe, probe->group, &lowered);
		if (lowered.tracepoint)
			return cannot_last(lowered.tracepoint, err);
		plan_add_probe(plan, &lowered, instance);
	}
	return budget_check_probes(plan, kernel, free_memory_read(""), err);
}

static int record(const struct installation *probes, const struct tracefs *fs, struct error *err)
{
	AUTO(registry) struct registry registry = {0};

	if (registry_load(&registry, fs, err) < 0)
		return -1;
	vec_each(probe, probes) {
		AUTO(mem) char *event = str_format("%s:%s", probe->group, probe->name);

		vec_each(placed, &registry) {
			if (!str_eq(placed->event, event))
				continue;
			free(placed->spec);
			placed->spec = str_dup(probe->spec);
			free(placed->decodings);
			placed->decodings = probe->decodings ? str_dup(probe->decodings) : NULL;
		}
	}
	return record_save(&registry, err);
}

/* The record comes before the journal goes: a death between them leaves only a stale entry. */
static int take_steps(const struct applier *applier, const struct installation *probes,
		      struct error *err)
{
	const struct tracefs *fs = &applier->kernel->fs;
	struct error later;
	int result = 0;

	vec_each(step, applier->plan)
		result = result ?: apply_step(applier, step, err);
	if (result == 0 && record(probes, fs, err) == 0)
		return 0;
	if (undo_journal(fs, applier->journal, &later) < 0)
		error_add_hint(err, "the undo failed too: %s", later.message);
	return -1;
}

int install_probes(struct installation *probes, const struct kernel *kernel, struct error *err)
{
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};
	struct journal journal;

	if (plan_probes(&plan, probes, kernel, id, err) < 0)
		return -1;
	const struct applier applier = {kernel, &plan, .journal = &journal};
	int guardian = -1, result = journal_create(&journal, &kernel->fs, id, err);

	if (result == 0) {
		guardian = guardian_start(&kernel->fs, &journal, err);
		result = guardian < 0 ? -1 : take_steps(&applier, probes, err);
		if (result == 0 || guardian < 0)
			journal_remove(&journal);
	}
	journal_release(&journal);
	/* After a failed undo the guardian tries again, for which it needs the caller's lock. */
	if (result == 0)
		guardian_wait(guardian);
	return result;
}

int install_script(struct buf *out, struct installation *probes, const struct kernel *kernel,
		   struct error *err)
{
	AUTO(mem) char *id = run_id_new();
	AUTO(plan) struct plan plan = {0};

	if (plan_probes(&plan, probes, kernel, id, err) < 0)
		return -1;
	script_begin(out, "What kft probe add would change in tracefs as it is now: all or none.",
		     kernel->fs.path);
	buf_puts(out, "\nundo() {\n\tset +e\n");
	for (size_t i = plan.len; i--;) {
		if (!plan.at[i].undo)
			continue;
		buf_printf(out, "\t[ \"$made\" -le %zu ] ||", i);
		script_undo(out, plan.at[i].undo, plan.at[i].path, plan.at[i].old_value);
	}
	buf_puts(out, "}\nmade=0\ntrap undo EXIT\ntrap 'exit 1' INT TERM HUP\nset -e\n\n{\n");
	for (size_t i = 0; i < plan.len; i++) {
		script_step(out, &plan.at[i]);
		if (plan.at[i].undo)
			buf_printf(out, "\tmade=%zu\n", i + 1);
	}
	buf_puts(out, "}\ntrap - EXIT\n");
	return 0;
}
