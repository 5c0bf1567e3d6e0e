/* kft probe run */
#include "cmd/cmd.h"
#include "cmd/live_view.h"
#include "cmd/probe_verbs.h"
#include "cmd/selection.h"

/*
 * The first request stands for no event, and only gathers each -f that comes before any. This gives
 * those filters, and the place, to every probe, and drops it.
 */
static int share_among_probes(struct selection *what, struct probe_request place, struct error *err)
{
	AUTO(strings) struct strings filters = what->events.at[0].filters;
	bool found = false;

	memmove(what->events.at, what->events.at + 1,
		--what->events.len * sizeof(*what->events.at));
	vec_each(event, &what->events) {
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

/* Whether a spec after the first could as well be a command, or an argument that lost its quotes.
 */
static bool has_bare_word(const struct selection *what)
{
	vec_each(event, &what->events)
		if (event > what->events.at && event->probe.spec && !strchr(event->probe.spec, ' '))
			return true;
	return false;
}

int probe_run(int argc, char **argv)
{
	AUTO(selection) struct selection what = SELECTION_INIT;
	struct probe_request place = {0};
	struct live_options live = LIVE_OPTIONS_INIT;
	const struct option_spec options[] = {
		OPT_HEADING("Probes"),
		OPT_BINARY(&place.binary),
		OPT_MODULE(0, &place.module),
		TARGET_OPTIONS(&what.target),
		SELECTION_OPTIONS(&what),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &live.output, "write to this file"),
		OPT_VALUE(0, "json", NULL, option_set_format, &live.view.asked.format,
			  "print a JSON object for each event"),
		OPT_FLAG(0, "dry-run", &live.dry_run, "print the changes to tracefs as a script"),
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
						 .target = &what,
						 .completer = complete_probe_spec},
	};
	struct arguments rest;
	struct error err;
	int status;

	vec_push(&what.events, (struct event_request){0});
	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (share_among_probes(&what, place, &err) < 0)
		return fail(&err);
	what.target.command = rest.argc ? rest.argv : NULL;
	status = live_trace(&what, &live);
	if (status && !rest.argc && has_bare_word(&what))
		hint("each word before '--' is a whole SPEC: quote its arguments with it, and put "
		     "a command after '--'");
	return status;
}
