/* kft convert, and kft data convert */
#include "cmd/cli/complete.h"
#include "cmd/cmd.h"
#include "cmd/convert_run.h"
#include "cmd/report_query.h"
#include "cmd/why.h"

#define FORMAT_CHOICES "--to-ctf DIR, --to-chrome FILE, --to-pprof FILE or --to-dat FILE"

static const struct export_format formats[] = {
	{"to-ctf", export_ctf_new, .is_folder = true, .is_binary = true, .has_times = true},
	{"to-chrome", export_chrome_new, .has_times = true},
	{"to-pprof", export_pprof_new, .is_binary = true},
	{"to-dat", NULL, .is_binary = true},
};

static int set_format(const struct option_spec *option, const char *text, struct error *err)
{
	struct conversion_request *request = option->target;

	if (request->format) {
		error_fill(err, EINVAL, STATUS_USAGE, "cannot be used with --%s",
			   request->format->option);
		return error_hint(err, "run kft convert once for each output");
	}
	if (!*text)
		return error_usage(err, "%s is empty", option->value);
	for (request->format = formats; !str_eq(request->format->option, option->name);)
		request->format++;
	request->output = text;
	return 0;
}

static int refuse_json(const struct option_spec *option, const char *text, struct error *err)
{
	(void)option, (void)text;
	error_fill(err, EINVAL, STATUS_USAGE, "kft does not write perf's JSON");
	return error_hint(err, "use --to-chrome for viewers, or 'kft report --json' for scripts");
}

static int check(struct conversion_request *request, const struct arguments *rest,
		 struct error *err)
{
	const struct export_format *format = request->format;

	if (!format) {
		error_fill(err, EINVAL, STATUS_USAGE, "no format to convert to");
		return error_hint(err, "give " FORMAT_CHOICES);
	}
	if (request->input && rest->argc) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read",
			   request->input, rest->argv[0]);
		return error_hint(err, "give one; the output's name follows --%s", format->option);
	}
	if (request->version >= 0 && format->create) {
		error_fill(err, EINVAL, STATUS_USAGE, "--file-version is a trace.dat's");
		return error_hint(err, "leave it out, or give --to-dat");
	}
	if (!format->has_times && (request->wall_time || (request->all && format->create))) {
		error_fill(err, EINVAL, STATUS_USAGE, "%s does not apply to --%s",
			   request->wall_time ? "--tod" : "--all", format->option);
		return error_hint(err, "leave it out: it is for --to-ctf and --to-chrome");
	}
	request->input = request->input ?: rest->argc ? rest->argv[0] : DEFAULT_RECORDING;
	request->version = request->version == 0 ? 6 : 7;
	return 0;
}

/* clang-format off */
#define OPT_FORMAT(n, v, to, kind, text) \
	{ .name = (n), .value = (v), .help = (text), .set = set_format, .target = (to), \
	  .complete = (kind) }
/* clang-format on */

int cmd_convert(int argc, char **argv)
{
	static const struct word versions[] = {{"6", NULL}, {"7", NULL}, {0}};
	AUTO(report_query) struct report_query asked = REPORT_QUERY_INIT;
	struct conversion_request request = {.version = -1};
	struct option_spec options[] = {
		OPT_FILE('i', "input", &request.input,
			 "read this file, not trace.dat; - for a pipe"),
		OPT_FLAG('f', "force", &request.force, "replace an output that exists"),
		OPT_HEADING("Formats"),
		OPT_FORMAT("to-ctf", "DIR", &request, COMPLETE_DIRECTORY,
			   "CTF, for babeltrace and Trace Compass"),
		OPT_FORMAT("to-chrome", "FILE", &request, COMPLETE_FILE,
			   "Trace Event JSON, for Perfetto and speedscope"),
		OPT_FORMAT("to-pprof", "FILE", &request, COMPLETE_FILE,
			   "a profile of calls or stacks, for pprof"),
		OPT_FORMAT("to-dat", "FILE", &request, COMPLETE_FILE,
			   "a recording again: filtered, finished or older"),
		{.name = "to-json", .value = "FILE", .set = refuse_json, .flags = OPTION_HIDDEN},
		OPT_FLAG(0, "all", &request.all, "add the records of tasks and mappings"),
		OPT_FLAG(0, "tod", &request.wall_time, "give times by the wall clock"),
		{.name = "file-version",
		 .value = "N",
		 .help = "of a trace.dat: 7, or 6 for old readers",
		 .set = option_set_word,
		 .target = &request.version,
		 .complete = COMPLETE_WORDS,
		 .words = versions},
		QUERY_OPTIONS(&asked),
		WHY_OPTIONS(&asked.query.why),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "convert",
		.usage = (const char *const[]){"--to-FORMAT OUTPUT [OPTION]... [FILE]", NULL},
		.options = options,
		.arguments = COMPLETE_FILE,
		.max_arguments = 1,
	};
	struct arguments rest;
	struct error err;
	int status;

	/* As in perf, -f is --force here. */
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].set == set_event_filter)
			options[i].letter = 0;
	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	asked.query.keeps_history = true;
	request.query = report_query_finish(&asked);
	return check(&request, &rest, &err) < 0 ? fail(&err) : convert_run(&request);
}

int cmd_data(int argc, char **argv)
{
	static const struct word verbs[] = {{"convert", "the same as kft convert"}, {0}};
	const struct syntax syntax = {
		.name = "data",
		.usage = (const char *const[]){"convert [OPTION]... [FILE]", NULL},
		.verbs = verbs,
		.verb_required = true,
	};
	struct arguments rest;
	int status = 0;

	/* The word that is being completed is not yet a verb. */
	if (argc > 1 + completion_running() && str_eq(argv[1], "convert"))
		return cmd_convert(argc - 1, argv + 1);
	return options_parse(&syntax, argc, argv, &rest, &status) ? cmd_convert(1, argv) : status;
}
