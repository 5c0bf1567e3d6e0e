/* kft probe run */
#include <unistd.h>

#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"
#include "cmd/probe/verbs.h"
#include "elf/path.h"

/*
 * The first request stands for no event, and only gathers each -f that comes before any. This gives
 * those filters, and the place, to every probe, and drops it.
 */
static int share_among_probes(struct spec *spec, struct probe_request place, struct error *err)
{
	AUTO(strings) struct strings filters = spec->events.at[0].filters;
	bool found = false;

	memmove(spec->events.at, spec->events.at + 1,
		--spec->events.len * sizeof(*spec->events.at));
	vec_each(event, &spec->events) {
		place.spec = event->probe.spec;
		if (!place.spec)
			continue;
		found = true;
		event->probe = place;
		vec_each(filter, &filters)
			strings_add(&event->filters, *filter);
	}
	if (found)
		return check_one_place(place.binary, place.module, err);
	error_fill(err, EINVAL, STATUS_USAGE, "probe run: missing a SPEC");
	return error_hint(err, "write: kft probe run SPEC... [-- COMMAND]");
}

/* True if a later spec is the name of a program, or has the form of an argument. */
static bool has_bare_word(const struct spec *spec)
{
	vec_each(event, &spec->events) {
		const char *word = event->probe.spec;

		if (event == spec->events.at || !word || strchr(word, ' '))
			continue;
		AUTO(mem) char *program = path_locate("", word);

		if ((program && access(program, X_OK) == 0) || strpbrk(word, "$>(") || *word == '%')
			return true;
	}
	return false;
}

int probe_run(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	struct probe_request place = {0};
	const char *output = NULL;
	const struct option_spec options[] = {
		OPT_HEADING("Probes"),
		OPT_BINARY(&place.binary),
		OPT_MODULE(0, &place.module),
		OPT_VMLINUX(0, &place.vmlinux),
		OPT_UNSAFE_RETURNS(&place.unsafe_returns),
		TARGET_OPTIONS(&spec.target),
		SELECTION_OPTIONS(&spec),
		STOP_OPTIONS(&spec),
		OPT_MAX_EVENTS(&spec),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file"),
		OPT_VALUE(0, "json", NULL, option_set_format, &spec.format,
			  "print a JSON object for each event"),
		OPT_DRY_RUN(&spec),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "probe run",
		.usage = (const char *const[]){"[OPTION]... SPEC... [-- COMMAND [ARGUMENT]...]",
					       NULL},
		.options = options,
		.arguments = COMPLETE_PROGRAM,
		.operand = &(struct option_spec){.value = "SPEC",
						 .set = set_probe,
						 .target = &spec,
						 .completer = complete_probe_spec},
	};
	struct arguments rest;
	struct error err;
	int status;

	vec_push(&spec.events, (struct event_request){0});
	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (share_among_probes(&spec, place, &err) < 0)
		return fail(&err);
	spec.target.command = rest.argc ? rest.argv : NULL;
	status = view_show(&syntax, &spec, &trace_output, output);
	if (status && !rest.argc && has_bare_word(&spec))
		hint("each word before '--' is a whole SPEC: quote its arguments with it, and put "
		     "a command after '--'");
	return status;
}
