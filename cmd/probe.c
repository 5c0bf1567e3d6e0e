/* kft probe: its verbs, and perf's spellings of them. */
#include "base/suggest.h"
#include "cmd/cli/complete.h"
#include "cmd/cli/complete_probe.h"
#include "cmd/cli/scanner.h"
#include "cmd/cli/trace_options.h"
#include "cmd/cmd.h"
#include "cmd/probe/vars.h"
#include "cmd/probe/verbs.h"

enum verb {
	VERB_ADD,
	VERB_DEL,
	VERB_LIST,
	VERB_VARS,
	VERB_LINES,
	VERB_FUNCS,
	VERB_RUN,
};

static const struct word verb_words[] = {
	[VERB_ADD] = {"add", "make probes that stay"},
	[VERB_DEL] = {"del", "delete probes"},
	[VERB_LIST] = {"list", "list the kernel's probes, and whose they are"},
	[VERB_VARS] = {"vars", "show what a probe on a function can read"},
	[VERB_LINES] = {"lines", "list the source lines that can be probed"},
	[VERB_FUNCS] = {"funcs", "list the functions that can be probed"},
	[VERB_RUN] = {"run", "trace with probes that go when the run ends"},
	{0},
};

/* The options that only some verbs have. */
enum extra {
	HAS_BINARY = 1 << 0,
	HAS_MODULE = 1 << 1,
	HAS_FORCE = 1 << 2,
	HAS_DRY_RUN = 1 << 3,
	HAS_VMLINUX = 1 << 4,
};

static int show_vars(const struct probe_options *options)
{
	AUTO(mem) char *text = strings_join(&options->words, " ");

	return probe_vars((struct probe_request){text, options->binary, options->module,
						 .vmlinux = options->vmlinux},
			  options->format);
}

static const struct verb_row {
	int (*run)(const struct probe_options *options);
	const char *usage;
	const char *required; /* the name of an argument that must be there, or NULL */
	completer *completer;
	unsigned int extras;
} verbs[] = {
	[VERB_ADD] = {probe_add, "[-x BINARY | -m MODULE] [OPTION]... SPEC...", "SPEC",
		      complete_probe_spec,
		      HAS_BINARY | HAS_MODULE | HAS_VMLINUX | HAS_FORCE | HAS_DRY_RUN},
	[VERB_DEL] = {probe_del, "[OPTION]... PATTERN...", "PATTERN", complete_placed_probes,
		      HAS_DRY_RUN},
	[VERB_LIST] = {probe_list, "[OPTION]... [PATTERN]...", NULL, complete_placed_probes, 0},
	[VERB_VARS] = {show_vars, "[-x BINARY | -m MODULE] [OPTION]... PLACE [ARG]...", "FUNC",
		       complete_probe_spec, HAS_BINARY | HAS_MODULE | HAS_VMLINUX},
	[VERB_LINES] = {probe_lines, "[-x BINARY | -m MODULE] [OPTION]... FUNC|FILE", "FUNC",
			complete_probe_spec, HAS_BINARY | HAS_MODULE | HAS_VMLINUX},
	[VERB_FUNCS] = {probe_funcs, "[-x BINARY | -m MODULE] [OPTION]... [PATTERN]...", NULL,
			complete_probe_spec, HAS_BINARY | HAS_MODULE},
};

struct request {
	struct probe_options options;
	const struct verb_row *verb; /* NULL until an option chooses one */
};

struct option_list {
	VEC(struct option_spec);
};

static void request_release(struct request *request)
{
	strings_release(&request->options.words);
}

static void option_list_release(struct option_list *list)
{
	vec_free(list);
}

int set_only_text(const struct option_spec *option, const char *text, struct error *err)
{
	const char *earlier = *(const char **)option->target;

	if (!earlier || str_eq(earlier, text))
		return option_set_text(option, text, err);
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' was given already, and holds for every probe",
		   earlier);
	return error_hint(err, "use one command for each %s", option->value);
}

int check_one_place(const char *binary, const char *module, struct error *err)
{
	if (!binary || !module)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "-x cannot be used with --module");
	return error_hint(err, "-x is for a program or library, and --module for the kernel");
}

/* perf's options have the names of the verbs, but for --line. */
static int set_verb(const struct option_spec *option, const char *text, struct error *err)
{
	struct request *request = option->target;
	const struct verb_row *verb =
		&verbs[option->letter == 'L' ? VERB_LINES : word_index(verb_words, option->name)];

	if (request->verb && request->verb != verb)
		return error_usage(err, "cannot be used with --%s",
				   verb_words[request->verb - verbs].name);
	request->verb = verb;
	if (text)
		strings_add(&request->options.words, text);
	return 0;
}

static void add_perf_options(struct option_list *list, struct request *request)
{
	const struct option_spec rows[] = {
		OPT_HEADING("In place of a verb, as in perf"),
		OPT_VALUE('a', "add", "SPEC", set_verb, request, "add; the default",
			  .completer = complete_probe_spec),
		OPT_VALUE('d', "del", "PATTERN", set_verb, request, "del",
			  .completer = complete_placed_probes),
		OPT_VALUE('l', "list", "PATTERN", set_verb, request, "list",
			  .completer = complete_placed_probes, .flags = OPTION_OPTIONAL),
		OPT_VALUE('V', "vars", "FUNC", set_verb, request, "vars",
			  .completer = complete_probe_spec),
		OPT_VALUE('L', "line", "FUNC", set_verb, request, "lines",
			  .completer = complete_probe_spec),
		OPT_VALUE('F', "funcs", "PATTERN", set_verb, request, "funcs",
			  .completer = complete_probe_spec, .flags = OPTION_OPTIONAL),
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		vec_push(list, rows[i]);
}

/* Adds the rows that `extras` allows. It fails if any other has been given. */
static int add_options(struct option_list *list, struct probe_options *to, unsigned int extras,
		       struct error *err)
{
	const struct option_spec formats[] = {TABLE_OPTIONS(&to->format)};
	const struct {
		enum extra extra;
		bool given;
		struct option_spec row;
	} rows[] = {
		{HAS_BINARY, to->binary, OPT_BINARY(&to->binary)},
		{HAS_MODULE, to->module, OPT_MODULE('m', &to->module)},
		{HAS_VMLINUX, to->vmlinux, OPT_VMLINUX('k', &to->vmlinux)},
		{HAS_FORCE, to->force,
		 OPT_FLAG('f', "force", &to->force, "number an event whose name is taken")},
		{HAS_FORCE, to->unsafe_returns, OPT_UNSAFE_RETURNS(&to->unsafe_returns)},
		{HAS_DRY_RUN, to->dry_run,
		 OPT_FLAG('n', "dry-run", &to->dry_run,
			  "print the changes to tracefs as a script")},
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (extras & rows[i].extra)
			vec_push(list, rows[i].row);
		else if (rows[i].given && !rows[i].row.letter)
			return error_usage(err, "it has no option --%s", rows[i].row.name);
		else if (rows[i].given)
			return error_usage(err, "it has no option -%c", rows[i].row.letter);
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		vec_push(list, formats[i]);
	return 0;
}

static int check_request(struct request *request, struct error *err)
{
	AUTO(option_list) struct option_list unused = {0};
	struct probe_options *options = &request->options;
	const char *name = verb_words[request->verb - verbs].name;

	if (add_options(&unused, options, request->verb->extras, err) < 0)
		error_add_prefix(err, "probe %s", name);
	else if (request->verb->required && !options->words.len)
		error_fill(err, EINVAL, STATUS_USAGE, "probe %s: missing a %s", name,
			   request->verb->required);
	else if (options->binary && options->vmlinux)
		error_fill(err, EINVAL, STATUS_USAGE, "-x cannot be used with --vmlinux");
	else if (options->dry_run && options->format != TABLE_TEXT)
		error_fill(err, EINVAL, STATUS_USAGE, "--dry-run prints a script, not JSON or CSV");
	else
		return check_one_place(options->binary, options->module, err);
	return error_hint(err, "'kft probe %s -h' shows the usage", name);
}

static int run_request(struct request *request, const struct arguments *rest)
{
	struct error err;

	for (int i = 0; i < rest->argc; i++)
		strings_add(&request->options.words, rest->argv[i]);
	if (check_request(request, &err) < 0)
		return fail(&err);
	return request->verb->run(&request->options);
}

static int run_verb(enum verb verb, int argc, char **argv)
{
	AUTO(request) struct request request = {.verb = &verbs[verb]};
	AUTO(option_list) struct option_list list = {0};
	AUTO(mem) char *name = str_format("probe %s", argv[0]);
	struct arguments rest;
	struct error err;
	int status;

	add_options(&list, &request.options, request.verb->extras, &err);
	vec_push(&list, (struct option_spec)OPT_END());
	const struct syntax syntax = {
		.name = name,
		.usage = (const char *const[]){request.verb->usage, NULL},
		.options = list.at,
		.max_arguments = INT32_MAX,
		.completer = request.verb->completer,
	};

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	return run_request(&request, &rest);
}

/* A bare word is a spec, so a verb in the wrong place must not become a probe. */
static int check_bare_words(const struct arguments *rest, struct error *err)
{
	if (!rest->argc) {
		error_fill(err, EINVAL, STATUS_USAGE, "missing a word after 'kft probe'");
		return error_hint(err, "choose from: add, del, list, vars, lines, funcs, run");
	}
	if (word_index(verb_words, rest->argv[0]) < 0)
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "'%s' must come before the options", rest->argv[0]);
	return error_hint(err, "write: kft probe %s [OPTION]...", rest->argv[0]);
}

static void hint_near_verb(const char *word)
{
	struct suggest near = {.typed = word};

	for (const struct word *verb = verb_words; verb->name; verb++)
		suggest_offer(&near, verb->name);
	if (near.count)
		hint("'%s' was taken for a probe to add; the verb is '%s'", word, near.best[0]);
}

/* With nothing typed, the verbs say more than every function would. */
static void complete_bare_spec(struct completions *all)
{
	if (*all->typed)
		complete_probe_spec(all);
}

static int run_without_verb(int argc, char **argv)
{
	AUTO(request) struct request request = {0};
	AUTO(option_list) struct option_list list = {0};
	struct arguments rest;
	struct error err;
	int status;

	add_options(&list, &request.options, ~0U, &err);
	add_perf_options(&list, &request);
	vec_push(&list, (struct option_spec)OPT_END());
	const struct syntax syntax = {
		.name = "probe",
		.usage = (const char *const[]){"VERB [OPTION]... [ARGUMENT]...", "VERB -h",
					       "[OPTION]... [SPEC]...", NULL},
		.options = list.at,
		.verbs = verb_words,
		.max_arguments = INT32_MAX,
		.completer = complete_bare_spec,
	};

	if (!options_parse(&syntax, argc, argv, &rest, &status))
		return status;
	if (request.verb)
		return run_request(&request, &rest);
	if (check_bare_words(&rest, &err) < 0)
		return fail(&err);
	request.verb = &verbs[VERB_ADD];
	status = run_request(&request, &rest);
	if (status)
		hint_near_verb(rest.argv[0]);
	return status;
}

int cmd_probe(int argc, char **argv)
{
	/* The word that is being completed is not yet a verb. */
	int verb = argc > 1 + completion_running() ? word_index(verb_words, argv[1]) : -1;

	if (verb < 0)
		return run_without_verb(argc, argv);
	return verb == VERB_RUN ? probe_run(argc - 1, argv + 1)
				: run_verb((enum verb)verb, argc - 1, argv + 1);
}
