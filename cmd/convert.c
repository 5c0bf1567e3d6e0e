/* kft convert, and kft data convert */
#include "cmd/cli/complete.h"
#include "cmd/cli/export.h"
#include "cmd/cmd.h"
#include "session/filters.h"
#include "spec/options.h"

struct choice {
	const struct output_type *type;
	const char *path;
};

static int set_format(const struct option_spec *option, const char *text, struct error *err)
{
	struct choice *choice = option->target;

	if (choice->type) {
		error_fill(err, EINVAL, STATUS_USAGE, "cannot be used with --%s",
			   choice->type->name);
		return error_hint(err, "run kft convert once for each output");
	}
	*choice = (struct choice){output_find(option->name), text};
	return *text ? 0 : error_usage(err, "%s is empty", option->value);
}

static int refuse_json(const struct option_spec *option, const char *text, struct error *err)
{
	(void)option, (void)text;
	error_fill(err, EINVAL, STATUS_USAGE, "kft does not write perf's JSON");
	return error_hint(err, "use --to-chrome for viewers, or 'kft report --json' for scripts");
}

static void add_options(struct options *table, struct spec *spec, struct choice *choice,
			bool *force)
{
	options_add(
		table,
		OPT_FILE('i', "input", &spec->input, "read this file, not trace.dat; - for a pipe"),
		OPT_FLAG('f', "force", force, "replace an output that exists"),
		OPT_HEADING("Formats"),
		{.name = "to-json", .value = "FILE", .set = refuse_json, .flags = OPTION_HIDDEN});
	for (const struct output_type *const *type = output_types; *type; type++)
		if ((*type)->group == OUTPUT_EXPORT)
			options_add(table,
				    OPT_VALUE(0, (*type)->name, (*type)->is_folder ? "DIR" : "FILE",
					      set_format, choice, (*type)->help,
					      .complete = (*type)->is_folder ? COMPLETE_DIRECTORY
									     : COMPLETE_FILE));
	outputs_add_options(OUTPUT_EXPORT, false, table, spec);
	filters_add_recorded(table, spec);
	/* As in perf, -f is --force here. */
	vec_each(option, table)
		if (option->set == set_event_filter)
			option->letter = 0;
}

static int check(const struct options *table, const struct choice *choice, const char *input,
		 const struct arguments *rest, struct error *err)
{
	AUTO(buf) struct buf formats = {0};

	vec_each(option, table)
		if (option->set == set_format)
			buf_printf(&formats, "%s--%s %s", formats.len ? ", " : "", option->name,
				   option->value);
	if (!choice->type) {
		error_fill(err, EINVAL, STATUS_USAGE, "no format to convert to");
		return error_hint(err, "give one of %s", buf_str(&formats));
	}
	if (!input || !rest->argc)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' and '%s' are two files to read", input,
		   rest->argv[0]);
	return error_hint(err, "give one; the output's name follows --%s", choice->type->name);
}

int cmd_convert(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	AUTO(options) struct options options = {0};
	struct choice choice = {0};
	bool force = false;

	add_options(&options, &spec, &choice, &force);
	const struct syntax syntax = {
		.name = "convert",
		.usage = (const char *const[]){"--to-FORMAT OUTPUT [OPTION]... [FILE]", NULL},
		.options = options.at,
		.arguments = COMPLETE_FILE,
		.max_arguments = 1,
	};
	struct arguments rest;
	struct error err;
	int status;

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (check(&options, &choice, spec.input, &rest, &err) < 0)
		return fail(&err);
	spec.input = spec.input ?: rest.argc ? rest.argv[0] : DEFAULT_RECORDING;
	return export_write(&syntax, &spec, choice.type, choice.path, force);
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
