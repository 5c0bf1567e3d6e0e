#include "run/uninstall.h"

#include <signal.h>

#include "kernel/users.h"
#include "plan/script.h"
#include "probe/registry_holder.h"
#include "probe/registry_record.h"
#include "run/write.h"

/* A line to append, which removes an event or else the probe's trigger. */
struct removal {
	const struct placed_probe *probe;
	const struct dynamic_event *event;
	char *path;
	char *line;
};

struct removals {
	VEC(struct removal);
	struct strings instances; /* paths of those that then hold no trigger */
};

static void removals_release(struct removals *all)
{
	vec_each(removal, all) {
		free(removal->path);
		free(removal->line);
	}
	vec_free(all);
	strings_release(&all->instances);
}

static void remove_event(struct removals *all, const struct placed_probe *probe,
			 const struct dynamic_event *event)
{
	if (!event)
		return;
	char *line = str_format("-:%s", event->event);

	*strrchr(line, ':') = '/';
	vec_push(all, (struct removal){probe, event, str_dup("dynamic_events"), line});
}

static void remove_probe(struct removals *all, const struct placed_probe *probe)
{
	remove_event(all, probe, probe->front);
	if (probe->trigger)
		vec_push(all, (struct removal){probe, NULL,
					       buffer_event_path(probe->instance, probe->hit->event,
								 "trigger"),
					       str_format("!%s", probe->trigger)});
	remove_event(all, probe, probe->synthetic);
	remove_event(all, probe, probe->hit);
}

static bool instance_stays(const struct registry *registry, const struct probe_set *doomed,
			   const char *instance)
{
	vec_each(probe, registry)
		if (probe->instance && str_eq(probe->instance, instance) &&
		    !probe_set_has(doomed, probe))
			return true;
	return !str_starts(instance, PROBE_INSTANCE_PREFIX);
}

static int plan_removals(struct removals *all, const struct registry *registry,
			 const struct tracefs *fs, const struct probe_set *doomed,
			 struct error *err)
{
	if (holders_check(registry, fs, doomed, err) < 0)
		return -1;
	/* An event probe holds the event that it reads. */
	vec_each(probe, doomed)
		if ((*probe)->hit->type == 'e')
			remove_probe(all, *probe);
	vec_each(probe, doomed) {
		const char *instance = (*probe)->instance;

		if ((*probe)->hit->type != 'e')
			remove_probe(all, *probe);
		if (instance && !instance_stays(registry, doomed, instance))
			strings_addf(&all->instances, "instances/%s", instance);
	}
	strings_sort_unique(&all->instances);
	return 0;
}

/* The kernel shows an address in disguise, and a path as it was given from some directory. */
static bool can_be_replayed(const struct dynamic_event *event, const char *line)
{
	const char *target = line + strcspn(line, " \t") + 1;

	if (str_eq(dynamic_event_kind(event), "uprobe"))
		return *target == '/';
	return !str_starts(target, "0x");
}

static int put_back(const struct tracefs *fs, const struct removal *removal)
{
	struct error err;
	int result = 0;

	if (!removal->event)
		return tracefs_write(fs, removal->path, removal->probe->trigger, true, &err);
	vec_each(line, &removal->event->lines)
		if (!can_be_replayed(removal->event, *line) ||
		    (tracefs_write(fs, removal->path, *line, true, &err) < 0 && err.code != EEXIST))
			result = -1;
	return result;
}

/*
 * Only the kernel's refusal shows that a perf event holds a probe, and by then it has dropped all
 * but the last of that probe's sites.
 */
static int roll_back(const struct removals *all, const struct tracefs *fs, size_t failed,
		     struct error *err)
{
	const struct dynamic_event *event = all->at[failed].event;

	if (err->code == EBUSY)
		holders_guess(all->at[failed].probe, err);
	for (size_t i = failed + (event && event->lines.len > 1); i--;)
		if (put_back(fs, &all->at[i]) < 0)
			error_add_hint(err, "%s could not be put back whole: add it again",
				       all->at[i].probe->event);
	return -1;
}

static int apply_removals(const struct removals *all, const struct tracefs *fs, struct error *err)
{
	/* Another tool does not take kft's lock, and may have deleted its probe meanwhile. */
	for (size_t i = 0; i < all->len; i++)
		if (tracefs_write(fs, all->at[i].path, all->at[i].line, true, err) < 0 &&
		    (err->code != ENOENT || !all->at[i].event))
			return roll_back(all, fs, i, err);
	record_prune(fs);
	vec_each(path, &all->instances)
		if (tracefs_rmdir(fs, *path, err) < 0)
			return error_hint(err,
					  "the probes are deleted; when it is free: rmdir %s/%s",
					  fs->path, *path);
	return 0;
}

int uninstall_probes(const struct registry *registry, const struct tracefs *fs,
		     const struct probe_set *doomed, struct error *err)
{
	AUTO(removals) struct removals all = {0};
	sigset_t every, before;

	if (plan_removals(&all, registry, fs, doomed, err) < 0)
		return -1;
	/* Ctrl-C must not leave half a chain. */
	sigfillset(&every);
	sigprocmask(SIG_BLOCK, &every, &before);
	int result = apply_removals(&all, fs, err);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

int uninstall_script(struct buf *out, const struct registry *registry, const struct tracefs *fs,
		     const struct probe_set *doomed, struct error *err)
{
	AUTO(removals) struct removals all = {0};

	if (plan_removals(&all, registry, fs, doomed, err) < 0)
		return -1;
	script_begin(out, "What kft probe del would change in tracefs as it is now.", fs->path);
	buf_puts(out, "\n(\n\tset -e\n");
	vec_each(removal, &all)
		script_undo(out, UNDO_APPEND, removal->path, removal->line);
	vec_each(path, &all.instances)
		script_undo(out, UNDO_RMDIR, *path, NULL);
	buf_puts(out, ")\n");
	return 0;
}
