/* kft record */
#include "output/record/record.h"

#include "cmd/cli/complete.h"
#include "cmd/cli/scanner.h"
#include "cmd/cli/trace_options.h"
#include "cmd/cli/views.h"
#include "cmd/cmd.h"
#include "output/view/keys.h"
#include "run/workload.h"
#include "source/extract.h"

static int record(struct spec *spec, const struct output_type *view, const char *path)
{
	AUTO(session) struct session session = {0};
	struct error err, failure;

	/* The view is made only so that it asks the spec for the data that it needs. */
	if (session_init(&session, spec, view, diag_print, &err) < 0)
		return fail(&err);
	session_release(&session);
	if (session_init(&session, spec, spec->explain.on ? &explained_output : &record_output,
			 diag_print, &err) < 0 ||
	    view_open(&session, &err) < 0 ||
	    (!spec->dry_run && record_open(session.output, path, &err) < 0))
		return fail(&err);
	if (spec->dry_run) {
		struct destination to = destination_for(NULL);

		return view_print_script(&session, &to);
	}
	session_start(&session, NULL);
	bool failed = view_run_live(&session, &failure) < 0;

	/* The summary line says how much a flight recorder overwrote. */
	if (session.output->out->error != EPIPE &&
	    !(spec_overwrites_in_kernel(spec) && session.pipeline.model->lost))
		session_explain(&session);
	int status = record_close(session.output, failed, &err) < 0 ? fail(&err) : 0;

	return failed ? fail(&failure) : status ?: view_command_status(&session);
}

static int extract(struct spec *spec, const char *instance, const char *path)
{
	AUTO(session) struct session session = {0};
	struct error err;

	if (session_init(&session, spec, &record_output, diag_print, &err) < 0 ||
	    record_open(session.output, path, &err) < 0)
		return fail(&err);
	if (session_adopt(&session, extract_open(instance, globals.tracefs, diag_print, &err),
			  &err) < 0) {
		record_discard(session.output);
		return fail(&err);
	}
	session_start(&session, NULL);
	session_run(&session, &err);
	progress_end();
	if (session.output->out->error != EPIPE)
		session_explain(&session);
	return record_close(session.output, false, &err) < 0 ? fail(&err)
							     : view_check_damage(&session);
}

static int set_extract(const struct option_spec *option, const char *text, struct error *err)
{
	if (text)
		return option_set_text(option, text, err);
	*(const char **)option->target = "";
	return 0;
}

/* The buffer's owner has chosen what is traced, so only -o has a meaning. */
static int check_extract(const struct syntax *syntax, struct strings *words, struct error *err)
{
	struct scanner scanner = scanner_start(syntax, (int)words->len, words->at);

	for (struct token token; (token = scanner_next(&scanner)).kind != TOKEN_END;) {
		if (token.kind == TOKEN_ARGUMENT) {
			error_fill(err, EINVAL, STATUS_USAGE,
				   "--extract runs no command, such as '%s'", token.word);
			return error_hint(
				err,
				"an instance follows '=', as in --extract=NAME, and a file follows -o");
		}
		if (token.option->set != set_extract && token.option->letter != 'o') {
			error_fill(err, EINVAL, STATUS_USAGE,
				   "%s cannot go with --extract, which saves a buffer as it is",
				   token.spelling);
			return error_hint(
				err, "give filters to 'kft report' or 'kft convert' afterwards");
		}
	}
	return 0;
}

static int refuse_bare_view(const char *view)
{
	struct error err;

	error_fill(&err, EINVAL, STATUS_USAGE, "'%s' is a view, and there is no such command",
		   view);
	error_add_hint(&err, "write: kft record --for %s [OPTION]...", view);
	return fail(&err);
}

int cmd_record(int argc, char **argv)
{
	AUTO(spec) struct spec spec = SPEC_INIT;
	const struct view_words views = view_words(false);
	AUTO(strings) struct strings words = {0};
	const char *output = "trace.dat", *instance = NULL;
	int view = 0;
	const struct option_spec options[] = {
		TARGET_OPTIONS(&spec.target),
		PROGRAM_OPTIONS(&spec),
		SELECTION_OPTIONS(&spec),
		CALLTREE_OPTIONS(&spec),
		OPT_FLAG(0, "off-cpu", &spec.off_cpu,
			 "what tree --off-cpu and flame --off-cpu need"),
		OPT_HEADING("System calls"),
		OPT_SYSCALLS(&spec.syscalls,
			     "decoded system calls, with the kernel's work under each"),
		OPT_DATA_SIZE(&spec.syscalls),
		STOP_OPTIONS(&spec),
		OPT_MAX_EVENTS(&spec),
		OPT_HEADING("Output"),
		OPT_FILE('o', "output", &output, "write to this file, not trace.dat; - for a pipe"),
		OPT_VALUE(0, "for", "VIEW", option_set_word, &view, "record what this view needs",
			  .complete = COMPLETE_WORDS, .words = views.at),
		RECORD_KEY_OPTIONS(&spec),
		OPT_FLAG(0, "overwrite", &spec.overwrite,
			 "keep only the newest events, until the end or SIGUSR2"),
		OPT_FLAG(0, "only-matches", &spec.only_matches,
			 "keep only the trees that pass the filters"),
		OPT_VALUE(0, "extract", "INSTANCE", set_extract, &instance,
			  "save another tool's buffer, and leave it as it is",
			  .flags = OPTION_OPTIONAL | OPTION_JOINED,
			  .completer = complete_instances),
		OPT_DRY_RUN(&spec),
		OPT_END(),
	};
	const struct syntax syntax = {
		.name = "record",
		.usage = (const char *const[]){"[OPTION]... [[--] COMMAND [ARGUMENT]...]",
					       "--extract[=INSTANCE] [-o FILE]", NULL},
		.options = options,
		.arguments = COMPLETE_PROGRAM,
	};
	struct arguments rest;
	struct error err;
	int status;

	for (int i = 0; i < argc; i++)
		strings_add(&words, argv[i]);
	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (instance)
		return check_extract(&syntax, &words, &err) < 0 ? fail(&err)
								: extract(&spec, instance, output);
	if (rest.argc && word_index(views.at, rest.argv[0]) >= 0 &&
	    workload_is_missing(rest.argv[0]))
		return refuse_bare_view(rest.argv[0]);
	spec.target.command = rest.argc ? rest.argv : NULL;
	return record(&spec, output_find(views.at[view].name), output);
}
