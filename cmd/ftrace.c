/* kft ftrace */
#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"
#include "run/workload.h"
#include "session/filters.h"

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
	AUTO(options) struct options options = {0};
	const struct view_words views = view_words(true);
	const char *listing = NULL, *output = NULL;

	options_add(&options, TARGET_OPTIONS(&spec.target));
	filters_add_common(&options, &spec);
	options_add(
		&options, PROGRAM_OPTIONS(&spec), SELECTION_OPTIONS(&spec), CALLTREE_OPTIONS(&spec),
		OPT_SYSCALLS(&spec.syscalls, "explain these system calls, or show them in a trace"),
		STOP_OPTIONS(&spec), OPT_MAX_EVENTS(&spec),
		OPT_FLAG(0, "every-event", &spec.tally.is_refused,
			 "count and time in kft, never in the kernel"),
		OPT_HEADING("Views"));
	outputs_add_options(OUTPUT_VIEW, true, &options, &spec);
	options_add(&options, OPT_HEADING("Output"),
		    OPT_FILE('o', "output", &output, "write to this file"),
		    TABLE_OPTIONS(&spec.format), OPT_DRY_RUN(&spec),
		    OPT_VALUE('F', "funcs", "PAT", set_listing, &listing,
			      "list functions, as kft list funcs does",
			      .complete = COMPLETE_FUNCTION, .flags = OPTION_OPTIONAL));
	const struct syntax syntax = {
		.name = "ftrace",
		.usage = (const char *const[]){"[VIEW] [OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       NULL},
		.options = options.at,
		.verbs = views.at,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	struct error err;
	int status;
	const char *command = word_after_dashes(argv);

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (listing)
		return list_functions(listing, spec.format == TABLE_JSON);
	if (rest.verb < 0 && rest.argc && rest.argv[0] != command &&
	    workload_is_missing(rest.argv[0]) &&
	    view_check_stray(views.at, "ftrace", rest.argv[0], &err) < 0)
		return fail(&err);
	spec.target.command = rest.argc ? rest.argv : NULL;
	return view_show(&syntax, &spec, output_find(views.at[MAX(rest.verb, 0)].name), output);
}
