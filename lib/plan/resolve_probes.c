/* Resolves the probes that exist only for this run. */
#include "kernel/events.h"
#include "plan/resolved_spec.h"
#include "probe/prober.h"
#include "probe/returns.h"

static int resolve(struct resolved_spec *resolved, struct kernel *kernel,
		   const struct probe_request *request, struct error *err)
{
	struct probe_request own = *request;

	own.is_for_run = true;
	if (!resolved->prober)
		resolved->prober = prober_new(kernel);
	resolved->prober->takes_stacks = resolved->takes_kernel_stacks;
	vec_push(&resolved->probes,
		 (struct resolved_probe){.unsafe_returns = request->unsafe_returns});
	resolved->filter.hide_probes = true;
	return probe_resolve(&vec_last(&resolved->probes)->probe, resolved->prober, &own, err);
}

static int check_name_is_new(const struct resolved_spec *resolved, struct error *err)
{
	const struct probe *last = &vec_last(&resolved->probes)->probe;

	vec_each(other, &resolved->probes) {
		if (&other->probe == last || !str_eq(other->probe.name, last->name))
			continue;
		error_fill(err, EEXIST, STATUS_USAGE, "two probes are named '%s'", last->name);
		return error_hint(err, "give one a name of its own: 'NAME=%s'", last->spec);
	}
	return 0;
}

int resolve_own_probe(struct resolved_spec *resolved, struct kernel *kernel,
		      const struct probe_request *request, enum probe_use use, struct error *err)
{
	int result = resolve(resolved, kernel, request, err);

	/* The lines after the first quote a spec that the user did not write. */
	if (result < 0)
		*strchrnul(err->message, '\n') = '\0';
	vec_last(&resolved->probes)->use = use;
	return result;
}

char *check_probe_filters(const struct probe *probe, const struct kernel *kernel,
			  const struct strings *filters, struct error *err)
{
	AUTO(mem) char *text = probe_format_preview(probe);
	struct formats *preview = formats_new(&kernel->machine);
	const struct format *format = formats_add(preview, probe->group, text, strlen(text), err);
	char *filter = format ? check_filters(filters, format, err) : NULL;

	formats_free(preview);
	return filter;
}

int resolve_probe(struct resolved_spec *resolved, struct kernel *kernel,
		  const struct event_request *request, struct error *err)
{
	if (resolve(resolved, kernel, &request->probe, err) < 0 ||
	    check_name_is_new(resolved, err) < 0)
		return -1;
	struct resolved_probe *chosen = vec_last(&resolved->probes);

	vec_each(note, &chosen->probe.notes)
		resolved_spec_add_note(resolved, *note);
	if (!request->filters.len)
		return 0;
	chosen->filter = check_probe_filters(&chosen->probe, kernel, &request->filters, err);
	return chosen->filter ? 0 : -1;
}

void list_target_programs(const struct target *target, struct strings *programs)
{
	if (target->command)
		strings_add(programs, target->command[0]);
	vec_each(pid, &target->pids)
		strings_addf(programs, "/proc/%d/exe", *pid);
	vec_each(tid, &target->tids)
		strings_addf(programs, "/proc/%d/exe", *tid);
}

int check_return_probes(const struct resolved_spec *resolved, const struct spec *spec,
			struct error *err)
{
	AUTO(strings) struct strings programs = {0};

	list_target_programs(&spec->target, &programs);
	vec_each(chosen, &resolved->probes)
		if (!spec->programs.unsafe_returns && !chosen->unsafe_returns &&
		    probe_check_return(&chosen->probe, &programs, err) < 0)
			return -1;
	return 0;
}

bool resolved_spec_has_user_probes(const struct resolved_spec *resolved)
{
	bool found = false;

	vec_each(chosen, &resolved->probes)
		found |= chosen->probe.is_user;
	vec_each(event, &resolved->events)
		found |= event->uprobes.len > 0;
	return found;
}

bool resolved_spec_has_cpu_placeholders(const struct resolved_spec *resolved)
{
	vec_each(chosen, &resolved->probes)
		if (chosen->probe.has_cpu_placeholder)
			return true;
	return false;
}

bool is_covered_clone(const struct strings *names, const char *name)
{
	AUTO(mem) char *original = str_ndup(name, strcspn(name, "."));

	return !str_eq(original, name) && strings_has(names, original);
}

int resolve_stack_probes(struct resolved_spec *resolved, struct kernel *kernel, struct error *err)
{
	struct strings *names = &resolved->filter.stacked;

	strings_sort_unique(names);
	vec_each(name, names) {
		AUTO(mem)
		char *spec = str_format(OWN_STACK_PROBE "%td=%s", name - names->at, *name);

		if (is_covered_clone(names, *name))
			continue;
		if (resolve_own_probe(resolved, kernel, &(struct probe_request){.spec = spec},
				      PROBE_FOR_STACKS, err) < 0)
			return error_prefix(err, "a stack there needs a probe on %s", *name);
	}
	return 0;
}

void resolved_spec_probe_definitions(const struct resolved_spec *resolved, const struct tracefs *fs,
				     struct strings *definitions)
{
	AUTO(mem) char *text = resolved->events.len ? file_read(fs->fd, "dynamic_events") : NULL;

	vec_each(chosen, &resolved->probes)
		if (chosen->use == PROBE_FOR_USER)
			strings_add(definitions, chosen->probe.spec);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		AUTO(mem) char *name = dynamic_event_name(line);

		vec_each(event, &resolved->events)
			if (str_eq(event->name, name))
				strings_add(definitions, line);
	}
}
