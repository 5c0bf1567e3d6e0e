/* kft ftrace */
#include "cmd/cmd.h"
#include "cmd/live_view.h"
#include "cmd/selection.h"

static int set_listing(const struct option_spec *option, const char *text, struct error *err)
{
	return option_set_text(option, text ? text : "*", err);
}

int cmd_ftrace(int argc, char **argv)
{
	static const struct word views[] = {{"trace", "events in time order, calls nested"}, {0}};
	AUTO(selection) struct selection what = SELECTION_INIT;
	struct live_options live = {0};
	const char *listing = NULL;
	const struct option_spec options[] = {
		TARGET_OPTIONS(&what.target),
		SELECTION_OPTIONS(&what),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &live.output, "write to this file"),
		OPT_FLAG(0, "json", &live.json, "print a JSON object for each event"),
		OPT_FLAG(0, "dry-run", &live.dry_run, "print the changes to tracefs as a script"),
		OPT_VALUE('F', "funcs", "PAT", set_listing, &listing,
			  "list functions, as kft list funcs does", .complete = COMPLETE_FUNCTION,
			  .flags = OPTION_OPTIONAL),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "ftrace",
		.usage = (const char *const[]){"[trace] [OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       NULL},
		.options = options,
		.verbs = views,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (listing)
		return list_functions(listing, live.json);
	what.target.command = rest.argc ? rest.argv : NULL;
	return live_trace(&what, &live);
}
