/* kft ftrace */
#include "cmd/cmd.h"
#include "cmd/live_view.h"
#include "cmd/report_query.h"
#include "cmd/why.h"
#include "run/workload.h"

static int set_listing(const struct option_spec *option, const char *text, struct error *err)
{
	return option_set_text(option, text ? text : "*", err);
}

/* That word was surely meant as a command, and not as a view. */
static const char *word_after_dashes(char **argv)
{
	for (; *argv; argv++)
		if (str_eq(*argv, "--"))
			return argv[1];
	return NULL;
}

int cmd_ftrace(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(live_options) struct live_options live = LIVE_OPTIONS_INIT;
	const char *listing = NULL;
	const struct option_spec options[] = {
		TARGET_OPTIONS(&spec.target),
		OPT_VALUE(0, "comm", "NAME", set_comms, &live.query,
			  "only tasks of this name or glob"),
		OPT_VALUE(0, "time", "FROM,TO", set_time_range, &live.query,
			  "only between these seconds of the clock"),
		SELECTION_OPTIONS(&spec),
		WHY_OPTIONS(&spec.why),
		VIEW_OPTIONS(&live.view),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &live.output, "write to this file"),
		TABLE_OPTIONS(&live.view.asked.format),
		OPT_FLAG(0, "dry-run", &live.dry_run, "print the changes to tracefs as a script"),
		OPT_VALUE('F', "funcs", "PAT", set_listing, &listing,
			  "list functions, as kft list funcs does", .complete = COMPLETE_FUNCTION,
			  .flags = OPTION_OPTIONAL),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "ftrace",
		.usage = (const char *const[]){"[VIEW] [OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       NULL},
		.options = options,
		.verbs = live_view_words,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	struct error err;
	int status;
	const char *command = word_after_dashes(argv);

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (listing)
		return list_functions(listing, live.view.asked.format == TABLE_JSON);
	if (rest.verb < 0 && rest.argc && rest.argv[0] != command &&
	    workload_is_missing(rest.argv[0]) &&
	    view_check_stray(live_view_words, "ftrace", rest.argv[0], &err) < 0)
		return fail(&err);
	if (view_choice_finish(&live.view, rest.verb, &err) < 0)
		return fail(&err);
	spec.target.command = rest.argc ? rest.argv : NULL;
	return live_trace(&spec, &live);
}
