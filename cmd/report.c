/* kft report */
#include <unistd.h>

#include "cmd/browse/browse.h"
#include "cmd/cli/complete.h"
#include "cmd/cli/diff.h"
#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"
#include "session/filters.h"

#define DIFF_FLAME "kft report diff --flame -o diff.html BEFORE AFTER"

static bool is_missing(const char *path)
{
	AUTO(mem) char *part = str_format("%s.part", path);

	return access(path, F_OK) < 0 && access(part, F_OK) < 0;
}

static int check_strays(const struct word *views, const struct arguments *rest, struct error *err)
{
	for (int i = 0; rest->verb < 0 && i < rest->argc; i++)
		if (is_missing(rest->argv[i]) &&
		    view_check_stray(views, "report", rest->argv[i], err) < 0)
			return -1;
	return 0;
}

static const char *input_of(const struct spec *spec, const struct arguments *rest)
{
	return spec->input ?: rest->argc ? rest->argv[0] : DEFAULT_RECORDING;
}

static int check_files(const char *input, bool is_diff, const struct arguments *rest,
		       struct error *err)
{
	int count = rest->argc + (input != NULL);

	if (is_diff && (input || count != 2)) {
		error_fill(err, EINVAL, STATUS_USAGE, "diff takes two recordings, and no -i");
		for (int i = 0; i < rest->argc; i++)
			if (str_eq(rest->argv[i], "flame"))
				return error_hint(err, "write: " DIFF_FLAME);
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
	error_add_hint(err, "give one, or compare them with 'kft report diff'");
	return error_hint(err, "for a flame graph of the change: " DIFF_FLAME);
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

#define OPT_INPUT(spec) \
	OPT_FILE('i', "input", &(spec)->input, "read this file, not trace.dat; - for a pipe")

static int report_browse(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(options) struct options options = {0};
	AUTO(strings) struct strings words = {0};
	AUTO(strings) struct strings filters = {0};
	int sort = PROFILE_TOTAL;

	options_add(&options, OPT_INPUT(&spec),
		    OPT_VALUE('s', "sort", "KEY", option_set_word, &sort,
			      "sort the profile by this", .complete = COMPLETE_WORDS,
			      .words = profile_column_words),
		    SHOW_OPTIONS(&spec));
	filters_add_recorded(&options, &spec);
	const struct syntax syntax = {
		.name = "report browse",
		.usage = (const char *const[]){"[OPTION]... [FILE]", NULL},
		.options = options.at,
		.arguments = COMPLETE_FILE,
		.max_arguments = INT32_MAX,
	};
	struct arguments rest;
	struct error err;
	int status;

	for (int i = 1; i < argc; i++)
		strings_add(&words, argv[i]);
	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (check_files(spec.input, false, &rest, &err) < 0)
		return fail(&err);
	options_copy(&syntax, &words, "input sort", &filters);
	return browse(input_of(&spec, &rest), &filters, (enum profile_column)sort);
}

int cmd_report(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(options) struct options options = {0};
	const struct view_words views = view_words(false);
	const char *output = NULL;
	bool header = false;

	/* Completion of the word itself is left to the views' syntax. */
	if (argc > 1 + completion_running() && str_eq(argv[1], BROWSE_WORD))
		return report_browse(argc - 1, argv + 1);
	options_add(&options, OPT_INPUT(&spec));
	filters_add_recorded(&options, &spec);
	options_add(&options, OPT_HEADING("Views"));
	outputs_add_options(OUTPUT_VIEW, false, &options, &spec);
	options_add(
		&options, OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file"), TABLE_OPTIONS(&spec.format),
		OPT_FLAG(0, "show-times", &spec.show_times, "show the time on a graph's lines too"),
		SHOW_OPTIONS(&spec),
		OPT_FLAG(0, "header", &header, "print what the recording says of itself"));
	const struct syntax syntax = {
		.name = "report",
		.usage = (const char *const[]){"[VIEW] [OPTION]... [FILE]",
					       "diff [OPTION]... BEFORE AFTER",
					       "browse [OPTION]... [FILE]", NULL},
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

	if (check_strays(views.at, &rest, &err) < 0 ||
	    check_files(spec.input, view == &diff_output, &rest, &err) < 0 ||
	    (header && check_header(&spec, view, &err) < 0))
		return fail(&err);
	if (view == &diff_output)
		return diff_show(&syntax, &spec, rest.argv, output);
	spec.input = input_of(&spec, &rest);
	return view_show(&syntax, &spec, header ? &header_output : view, output);
}
