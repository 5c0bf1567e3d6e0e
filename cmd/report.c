/* kft report */
#include <unistd.h>

#include "cmd/cli/diff.h"
#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"
#include "session/filters.h"

static bool is_missing(const char *path)
{
	AUTO(mem) char *part = str_format("%s.part", path);

	return access(path, F_OK) < 0 && access(part, F_OK) < 0;
}

static int check_files(const char *input, const struct word *views, bool is_diff,
		       const struct arguments *rest, struct error *err)
{
	int count = rest->argc + (input != NULL);

	for (int i = 0; rest->verb < 0 && i < rest->argc; i++)
		if (is_missing(rest->argv[i]) &&
		    view_check_stray(views, "report", rest->argv[i], err) < 0)
			return -1;
	if (is_diff && (input || count != 2)) {
		error_fill(err, EINVAL, STATUS_USAGE, "diff takes two recordings, and no -i");
		return error_hint(err,
				  "write: kft report diff BEFORE AFTER; 'kft record' keeps the "
				  "one before as trace.dat.old");
	}
	if (is_diff && str_eq(rest->argv[0], "-") && str_eq(rest->argv[1], "-")) {
		error_fill(err, EINVAL, STATUS_USAGE, "standard input cannot be both recordings");
		return error_hint(err, "name a file for one of them");
	}
	if (is_diff || count < 2)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read",
		   input ?: rest->argv[0], rest->argv[rest->argc - 1]);
	return error_hint(err, "give one, or compare them with 'kft report diff'");
}

static int check_header(const struct spec *spec, const struct output_type *view, struct error *err)
{
	if (view == &trace_output && !stages_filter(spec) && !spec->settings.len &&
	    spec->format != TABLE_CSV)
		return 0;
	error_fill(
		err, EINVAL, STATUS_USAGE,
		"--header tells of the whole recording, so it takes no filters, no view and no --csv");
	return error_hint(err, "leave out one or the other");
}

int cmd_report(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(options) struct options options = {0};
	const struct view_words views = view_words(false);
	const char *output = NULL;
	bool header = false;

	options_add(&options, OPT_FILE('i', "input", &spec.input,
				       "read this file, not trace.dat; - for a pipe"));
	filters_add_recorded(&options, &spec);
	options_add(&options, OPT_HEADING("Views"));
	outputs_add_options(OUTPUT_VIEW, &options, &spec);
	options_add(
		&options, OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file"), TABLE_OPTIONS(&spec.format),
		OPT_FLAG(0, "show-times", &spec.show_times, "show the time on a graph's lines too"),
		SHOW_OPTIONS(&spec),
		OPT_FLAG(0, "header", &header, "print what the recording says of itself"));
	const struct syntax syntax = {
		.name = "report",
		.usage = (const char *const[]){"[VIEW] [OPTION]... [FILE]",
					       "diff [OPTION]... BEFORE AFTER", NULL},
		.options = options.at,
		.verbs = views.at,
		.arguments = COMPLETE_FILE,
		.max_arguments = INT32_MAX,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	const struct output_type *view = output_find(views.at[MAX(rest.verb, 0)].name);

	if (check_files(spec.input, views.at, view == &diff_output, &rest, &err) < 0 ||
	    (header && check_header(&spec, view, &err) < 0))
		return fail(&err);
	if (view == &diff_output)
		return diff_show(&syntax, &spec, rest.argv, output);
	spec.input = spec.input ?: rest.argc ? rest.argv[0] : DEFAULT_RECORDING;
	return view_show(&syntax, &spec, header ? &header_output : view, output);
}
