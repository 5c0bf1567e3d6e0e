/* Resolves a spec's events, with their filters and formats. */
#include "elf/path.h"
#include "event/marker.h"
#include "event/match.h"
#include "event/subject.h"
#include "format/filter.h"
#include "kernel/events.h"
#include "kernel/users.h"
#include "plan/resolved_spec.h"
#include "probe/registry.h"

const char *const task_events[] = {
	"task:task_newtask",
	"task:task_rename",
	"sched:sched_process_exec",
	"sched:sched_process_exit",
	NULL,
};

/* Takes over both filters. If either is NULL, the result is the other. */
static char *join_filters(char *left, const char *joint, char *right)
{
	if (!left || !right)
		return left ? left : right;
	char *both = str_format("(%s) %s (%s)", left, joint, right);

	free(left);
	free(right);
	return both;
}

/* Takes over `filter`. If an event is selected twice, its filters are joined with OR. */
static void add_event(struct resolved_spec *resolved, const char *name, const struct format *format,
		      char *filter)
{
	const struct subject_rule *subject = subject_rule_for(format);
	bool is_unfiltered = resolved->filter.only_traced && subject && !subject->passes_filter;

	vec_each(known, &resolved->events) {
		if (!str_eq(known->name, name))
			continue;
		bool both = known->filter && filter;

		known->filter = join_filters(known->filter, "||", filter);
		if (!both)
			mem_release(&known->filter);
		return;
	}
	vec_push(&resolved->events, (struct resolved_event){.name = str_dup(name),
							    .filter = filter,
							    .is_unfiltered = is_unfiltered});
}

char *check_filters(const struct strings *filters, const struct format *format, struct error *err)
{
	char *all = NULL;

	vec_each(text, filters) {
		char *filter = expr_check(*text, format, err);

		if (!filter) {
			free(all);
			return NULL;
		}
		all = join_filters(all, "&&", filter);
	}
	return all;
}

static void add_markers(struct resolved_spec *resolved, char *filter)
{
	bool takes_all = !filter || (resolved->markers.on && !resolved->markers.filter);

	resolved->markers.on = true;
	resolved->markers.filter = join_filters(resolved->markers.filter, "||", filter);
	if (takes_all)
		mem_release(&resolved->markers.filter);
}

static int choose_event(struct resolved_spec *resolved, struct kernel *kernel, const char *name,
			const struct strings *filters, struct error *err)
{
	const struct format *format = chosen_format_load(kernel, name, err);
	char *filter = format && filters->len ? check_filters(filters, format, err) : NULL;

	if (!format || (filters->len && !filter))
		return -1;
	if (str_eq(name, MARKER_EVENT))
		add_markers(resolved, filter);
	else
		add_event(resolved, name, format, filter);
	return 0;
}

/* A function's name also selects its return probe, if it has no entry probe. */
static int select_events(const struct tracefs *fs, const char *pattern, struct strings *names,
			 struct error *err)
{
	AUTO(mem) char *whole = str_format("%s__return", pattern);
	AUTO(mem) char *on_return = event_shorten_name(whole);
	AUTO(mem) char *on_entry = event_shorten_name(pattern);
	size_t before = names->len;

	if (events_select(fs, pattern, names, err) == 0)
		return 0;
	events_list(fs, on_entry, names);
	if (names->len == before)
		events_list(fs, on_return, names);
	return names->len > before ? 0 : -1;
}

/* Loads the formats of the tracers' own records. Which ones exist depends on the kernel. */
static int load_tracer_formats(struct kernel *kernel, const struct spec *spec, bool markers,
			       struct error *err)
{
	bool graph = spec->tracer == TRACER_GRAPH;
	const struct {
		const char *name;
		bool needed;
	} records[] = {
		{"ftrace:function", spec->tracer == TRACER_FUNCTION},
		{"ftrace:funcgraph_entry", graph},
		{"ftrace:funcgraph_exit", graph},
		{"ftrace:fgraph_retaddr_entry", graph},
		{"ftrace:kernel_stack", spec->kernel_stacks || spec->function_stacks},
		/* Anyone may write these into the top-level buffer. */
		{"ftrace:print", graph},
		{"ftrace:bprint", graph || markers},
		{"ftrace:bputs", graph || markers},
	};

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		if (records[i].needed &&
		    !event_format_load(&kernel->fs, records[i].name, NULL, kernel->formats, err) &&
		    err->code != ENOENT)
			return -1;
	return 0;
}

static bool is_enabled_anywhere(const struct tracefs *fs, const char *event)
{
	AUTO(buffer_uses) struct buffer_uses uses = {0};
	AUTO(strings) struct strings events = {0};
	struct error ignored;

	buffers_survey(fs, &uses, &ignored);
	vec_each(use, &uses)
		buffer_events(fs, use->instance, &events);
	return strings_has(&events, event);
}

/* Finds which events are probes, and the kprobe or uprobe behind each. */
static int find_probes(struct resolved_spec *resolved, const struct tracefs *fs, struct error *err)
{
	AUTO(registry) struct registry registry = {0};

	if (!resolved->events.len || !tracefs_has(fs, "dynamic_events"))
		return 0;
	if (registry_load(&registry, fs, err) < 0)
		return -1;
	vec_each(probe, &registry) {
		vec_each(event, &resolved->events) {
			if (!str_eq(event->name, probe->event))
				continue;
			event->is_probe = resolved->filter.hide_probes = true;
			event->hit = probe->trigger ? str_dup(probe->hit->event) : NULL;
			if (!str_eq(dynamic_event_kind(probe->hit), "uprobe"))
				continue;
			vec_each(line, &probe->hit->lines)
				strings_add(&event->uprobes, *line);
			event->is_armed = probe->trigger || is_enabled_anywhere(fs, event->name);
		}
	}
	return 0;
}

/* With -p, a binary is the file that those processes know by its name. Leaves NULL if that is
 * kft's. */
static int find_targets_binary(const struct ints *pids, const char *name, char **found,
			       struct error *err)
{
	AUTO(mem) char *own = path_locate("", name);

	vec_each(pid, pids) {
		AUTO(mem) char *theirs = path_in_process(*pid, name, own);

		if (pid == pids->at && theirs)
			*found = str_dup(theirs);
		if ((!*found && !theirs) || path_same_file(*found, theirs))
			continue;
		error_fill(err, EINVAL, STATUS_FAILURE,
			   "'%s' is not the same file for processes %d and %d", name, *pids->at,
			   *pid);
		return error_hint(
			err,
			"trace them in separate runs, or name one file as /proc/PID/root/PATH");
	}
	return 0;
}

int resolve_targets_binary(struct resolved_spec *resolved, const struct target *target,
			   const char *name, char **path, struct error *err)
{
	AUTO(ints) struct ints tasks = {0};

	vec_each(pid, &target->pids)
		vec_push(&tasks, *pid);
	vec_each(tid, &target->tids)
		vec_push(&tasks, *tid);
	if (name && !str_starts(name, "/proc/") && find_targets_binary(&tasks, name, path, err) < 0)
		return -1;
	if (*path) {
		AUTO(mem)
		char *note =
			str_format("process %d has its own %s; probing %s", *tasks.at, name, *path);

		resolved_spec_add_note(resolved, note);
	}
	return 0;
}

static int resolve_targets_probe(struct resolved_spec *resolved, struct kernel *kernel,
				 const struct spec *spec, struct event_request request,
				 struct error *err)
{
	AUTO(mem) char *path = NULL;

	if (resolve_targets_binary(resolved, &spec->target, request.probe.binary, &path, err) < 0)
		return -1;
	request.probe.binary = path ?: request.probe.binary;
	return resolve_probe(resolved, kernel, &request, err);
}

/* The trigger's buffer gets those events, so the run's other buffers must not. */
static void exclude_trigger(char **filter, const char *trigger)
{
	*filter = join_filters(*filter, "&&", str_format("!(%s)", trigger));
}

static int add_trigger(struct resolved_spec *resolved, struct kernel *kernel, const char *name,
		       const struct strings *filters, struct error *err)
{
	struct resolved_spec alone = {.filter.only_traced = resolved->filter.only_traced};

	if (str_eq(name, MARKER_EVENT)) {
		error_fill(err, EINVAL, STATUS_FAILURE, MARKER_EVENT " cannot end a run");
		return error_hint(err, "-e " MARKER_EVENT
				       " with -f and --max-events 1 ends at the first such marker");
	}
	if (choose_event(&alone, kernel, name, filters, err) < 0)
		return -1;
	AUTO(mem) struct resolved_event *trigger = alone.events.at;

	trigger->is_trigger = true;
	vec_each(known, &resolved->events) {
		if (!str_eq(known->name, name))
			continue;
		if (trigger->filter && !known->is_trigger) {
			exclude_trigger(&known->filter, trigger->filter);
			break;
		}
		free(known->name);
		free(known->filter);
		*known = *trigger;
		return 0;
	}
	vec_push(&resolved->events, *trigger);
	return 0;
}

/* Returns 1 if the pattern names one of the run's probes, which it then makes a trigger. */
static int make_probe_trigger(struct resolved_spec *resolved, const struct kernel *kernel,
			      const char *pattern, const struct strings *filters, struct error *err)
{
	vec_each(chosen, &resolved->probes) {
		AUTO(mem) char *full = str_format("%s:%s", chosen->probe.group, chosen->probe.name);

		if (chosen->is_trigger ||
		    (!str_eq(pattern, chosen->probe.name) && !str_eq(pattern, full)))
			continue;
		chosen->is_trigger = true;
		if (!filters->len)
			return 1;
		if (!(chosen->trigger_filter =
			      check_probe_filters(&chosen->probe, kernel, filters, err)))
			return -1;
		exclude_trigger(&chosen->filter, chosen->trigger_filter);
		return 1;
	}
	return 0;
}

static int resolve_trigger(struct resolved_spec *resolved, struct kernel *kernel,
			   const struct event_request *request, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	vec_each(pattern, &request->patterns) {
		int is_probe =
			make_probe_trigger(resolved, kernel, *pattern, &request->filters, err);

		if (is_probe < 0 ||
		    (!is_probe && select_events(&kernel->fs, *pattern, &names, err) < 0))
			return -1;
	}
	vec_each(name, &names)
		if (add_trigger(resolved, kernel, *name, &request->filters, err) < 0)
			return -1;
	return 0;
}

static void note_taskless(struct resolved_spec *resolved)
{
	const char *first = NULL;
	size_t count = 0;

	vec_each(event, &resolved->events)
		if (event_is_taskless(event->name) && !count++)
			first = event->name;
	if (!count)
		return;
	AUTO(mem) char *more = count > 1 ? str_format(" and %zu more belong", count - 1) : NULL;
	AUTO(mem)
	char *note = str_format(
		"%s%s to no task: only those that fire while the target runs are traced, and -a shows them all",
		first, more ?: " belongs");

	resolved_spec_add_note(resolved, note);
}

int resolve_events(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	if (spec->events.len || spec->stop.on == STOP_ON_EVENT)
		registry_read_decodings(&kernel->fs, &kernel->decodings);
	vec_each(request, &spec->events) {
		AUTO(strings) struct strings names = {0};

		if (request->probe.spec &&
		    resolve_targets_probe(resolved, kernel, spec, *request, err) < 0)
			return -1;
		vec_each(pattern, &request->patterns)
			if (select_events(&kernel->fs, *pattern, &names, err) < 0)
				return -1;
		vec_each(name, &names)
			if (choose_event(resolved, kernel, *name, &request->filters, err) < 0)
				return -1;
	}
	if (spec->stop.on == STOP_ON_EVENT &&
	    resolve_trigger(resolved, kernel, &spec->stop.event, err) < 0)
		return error_prefix(err, "--stop-on");
	if (resolved->markers.on && spec_has_stacks(spec))
		resolved_spec_add_note(resolved,
				       "the kernel takes no stacks at writes to trace_marker");
	if (resolved->filter.only_traced)
		note_taskless(resolved);
	if (find_probes(resolved, &kernel->fs, err) < 0)
		return -1;
	if (resolved->markers.on || formats_need_strings(kernel->formats)) {
		resolved->strings = file_read(kernel->fs.fd, "printk_formats");
		formats_add_strings(kernel->formats, resolved->strings ?: "");
	}
	for (const char *const *name = task_events; *name; name++)
		if (!event_format_load(&kernel->fs, *name, NULL, kernel->formats, err))
			return err->code == ENOENT
				       ? error_hint(err, "kft needs this event to follow tasks")
				       : -1;
	if (!event_format_load(&kernel->fs, WAIT_EVENT, NULL, kernel->formats, err) ||
	    own_formats_add(kernel->formats, err) < 0)
		return -1;
	return load_tracer_formats(kernel, spec, resolved->markers.on, err);
}
