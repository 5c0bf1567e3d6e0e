#include "cmd/cli/complete.h"

#include <ctype.h>
#include <unistd.h>

#include "base/escape.h"
#include "cmd/cli/complete_operand.h"
#include "cmd/cli/complete_recording.h"
#include "cmd/cli/external.h"
#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"

/* The arguments of `kft __complete`. The traced command's position is counted from here. */
static char **request;

bool completion_running(void)
{
	return request;
}

/* Completed text must not need quoting in any shell. */
static bool is_plain(const char *text)
{
	while (isalnum((unsigned char)*text) || (*text && strchr("_-+.,:=/", *text)))
		text++;
	return !*text;
}

void completions_offer(struct completions *all, const char *name, const char *help)
{
	if (!str_starts(name, all->typed))
		return;
	const char *added = name + strlen(all->typed);

	if (!is_plain(added + (all->is_open && (*added == '$' || *added == '@'))))
		return;
	struct buf line = {0};

	escape_text_str(&line, all->word);
	buf_puts(&line, added);
	if (help) {
		buf_putc(&line, '\t');
		escape_text_str(&line, help);
	}
	vec_push(&all->lines, buf_detach(&line));
}

bool completions_are_live(const struct completions *all)
{
	return option_find(all->syntax->options, "buffer-size");
}

const char *completions_option(const struct completions *all, char letter, const char *name)
{
	struct scanner scanner = scanner_start(all->syntax, all->argc, all->argv);
	const char *value = NULL;
	struct token token;

	while ((token = scanner_next(&scanner)).kind != TOKEN_END)
		if (token.kind == TOKEN_OPTION && ((letter && token.option->letter == letter) ||
						   str_eq(token.option->name ?: "", name)))
			value = token.value;
	return value;
}

static void complete_words(struct completions *all, const struct word *words)
{
	for (; words && words->name; words++)
		completions_offer(all, words->name, words->help);
}

static void complete_commands(struct completions *all)
{
	AUTO(strings) struct strings external = {0};

	for (const struct command *command = commands; command->name; command++)
		if (command->summary)
			completions_offer(all, command->name, command->summary);
	external_list(&external);
	vec_each(name, &external)
		if (!command_find(*name))
			completions_offer(all, *name, NULL);
}

static void complete_traced_functions(struct completions *all)
{
	if (completions_are_live(all))
		complete_functions(all);
	else
		complete_recorded_functions(all);
}

void completions_add(struct completions *all, enum completion kind)
{
	static completer *const completers[] = {
		[COMPLETE_COMMAND] = complete_commands,
		[COMPLETE_FUNCTION] = complete_functions,
		[COMPLETE_EVENT] = complete_events,
		[COMPLETE_TRACER] = complete_tracers,
		[COMPLETE_PID] = complete_pids,
		[COMPLETE_TID] = complete_tids,
		[COMPLETE_RECORDED_FUNCTION] = complete_recorded_functions,
		[COMPLETE_TRACED_FUNCTION] = complete_traced_functions,
		[COMPLETE_RECORDED_EVENT] = complete_recorded_events,
		[COMPLETE_OPERAND] = complete_operand,
		[COMPLETE_CPU] = complete_cpus,
		[COMPLETE_SYSCALL] = complete_syscalls,
	};

	/* Shells complete a tilde inside a word but do not expand it, so the path would be wrong.
	 */
	if (all->typed != all->word && *all->typed == '~')
		return;
	if (kind == COMPLETE_FILE || kind == COMPLETE_DIRECTORY || kind == COMPLETE_PROGRAM)
		all->delegate = kind;
	else if (kind < ARRAY_SIZE(completers) && completers[kind])
		completers[kind](all);
}

static void complete_value(struct completions *all, const struct option_spec *option)
{
	const char *comma = strrchr(all->typed, ',');

	if (comma && option->flags & OPTION_LIST)
		all->typed = comma + 1;
	if (option->completer) {
		option->completer(all);
	} else if (option->complete == COMPLETE_FUNCTION && *all->typed == '@') {
		all->typed++;
		completions_add(all, COMPLETE_FILE);
	} else {
		complete_words(all, option->words);
		completions_add(all, option->complete);
	}
}

static void complete_options(struct completions *all, const struct syntax *syntax)
{
	options_each(option, syntax->options) {
		const char *names[] = {option->name, option->alias};

		if (!option_is_listed(option))
			continue;
		if (option->letter && (*all->typed || !option->name))
			completions_offer(all, (char[]){'-', option->letter, '\0'}, option->help);
		for (size_t i = 0; i < ARRAY_SIZE(names) && names[i]; i++) {
			AUTO(mem) char *name = str_format("--%s", names[i]);

			completions_offer(all, name, option->help);
		}
	}
	if (*all->typed)
		completions_offer(all, "--help", "show the manual");
}

/* Completes an option name, or an attached value as in --name=VALUE or -XVALUE. */
static void complete_dashed(struct completions *all, const struct syntax *syntax, char *word)
{
	char *argv[] = {NULL, word};
	struct scanner scanner = scanner_start(syntax, ARRAY_SIZE(argv), argv);
	struct token token;

	while ((token = scanner_next(&scanner)).kind != TOKEN_END) {
		if (token.option && token.option->value && token.value) {
			all->typed = token.value;
			complete_value(all, token.option);
			return;
		}
	}
	complete_options(all, syntax);
}

static void complete_argument(struct completions *all, const struct scanner *scanner)
{
	const struct syntax *syntax = scanner->syntax;
	enum completion kind = syntax->name ? syntax->arguments : COMPLETE_COMMAND;

	if (scanner_at_verb(scanner)) {
		complete_words(all, syntax->verbs);
		if (syntax->verb_required)
			return;
	}
	if (syntax->operand && !scanner->options_ended) {
		complete_value(all, syntax->operand);
		return;
	}
	if (scanner->verb >= 0 && syntax->verb_arguments)
		kind = syntax->verb_arguments[scanner->verb];
	if (syntax->arguments != COMPLETE_PROGRAM && scanner->arguments >= syntax->max_arguments)
		kind = COMPLETE_NOTHING;
	else if (syntax->completer) {
		syntax->completer(all);
		return;
	}
	/* For an empty word, the options are more useful than a list of all programs. */
	if (!*all->typed && !scanner->options_ended &&
	    (kind == COMPLETE_PROGRAM || kind == COMPLETE_NOTHING))
		complete_options(all, syntax);
	else
		completions_add(all, kind);
}

/* Completes the value of the preceding option. Returns true if nothing else can be here. */
static bool complete_pending(struct completions *all, const struct token *last)
{
	const struct option_spec *option = last->option;

	if (!option || !option->value || last->value)
		return false;
	if (!(option->flags & OPTION_OPTIONAL)) {
		complete_value(all, option);
		return true;
	}
	if (*all->typed == '-')
		return false;
	complete_value(all, option);
	return !option->words || all->lines.len;
}

static int print_answer(struct completions *all, char **program)
{
	AUTO(writer) struct writer out = {.fd = STDOUT_FILENO};

	if (all->delegate == COMPLETE_PROGRAM) {
		buf_printf(&out.buf, "program\t%td", program - request);
	} else {
		buf_puts(&out.buf, all->delegate == COMPLETE_FILE	 ? "files\t"
				   : all->delegate == COMPLETE_DIRECTORY ? "directories\t"
				   : all->is_open			 ? "parts\t"
									 : "words\t");
		escape_text(&out.buf, all->word, (size_t)(all->typed - all->word));
	}
	buf_putc(&out.buf, '\n');
	strings_sort_unique(&all->lines);
	vec_each(line, &all->lines) {
		buf_puts(&out.buf, *line);
		buf_putc(&out.buf, '\n');
	}
	strings_release(&all->lines);
	return writer_flush(&out) < 0 && out.error != EPIPE ? STATUS_FAILURE : 0;
}

int completion_print(const struct syntax *syntax, int argc, char **argv)
{
	char *word = argv[argc - 1];
	struct completions all = {
		.word = word, .typed = word, .syntax = syntax, .argc = argc - 1, .argv = argv};
	struct scanner scanner = scanner_start(syntax, argc - 1, argv);
	struct token last = {0}, token;

	while ((token = scanner_next(&scanner)).kind != TOKEN_END) {
		if (token.kind == TOKEN_ARGUMENT && syntax->arguments == COMPLETE_PROGRAM) {
			all.delegate = COMPLETE_PROGRAM;
			return print_answer(&all, argv + scanner.next - 1);
		}
		last = token;
	}
	all.verb = scanner.verb;
	if (scanner.options_ended || !complete_pending(&all, &last)) {
		if (!scanner.options_ended && *word == '-')
			complete_dashed(&all, syntax, word);
		else
			complete_argument(&all, &scanner);
	}
	return print_answer(&all, argv + argc - 1);
}

/* External commands are never run for completion, so assume that they take files. */
static int complete_in_command(int argc, char **argv)
{
	static const struct syntax unknown = {
		.name = "", .arguments = COMPLETE_FILE, .max_arguments = INT32_MAX};
	const struct command *command = command_find(argv[0]);

	if (command && command->run != cmd_complete)
		return command->run(argc, argv);
	return completion_print(&unknown, argc, argv);
}

int cmd_complete(int argc, char **argv)
{
	struct scanner scanner = scanner_start(&global_syntax, argc - 1, argv);
	struct token token;
	struct error err;

	if (argc < 2) {
		error_fill(&err, EINVAL, STATUS_USAGE, "missing the word to complete");
		error_add_hint(&err, "it may be empty: kft __complete ''");
		return fail(&err);
	}
	request = argv;
	while ((token = scanner_next(&scanner)).kind != TOKEN_END) {
		/* Apply global options, since --tracefs matters. A command's setters never run. */
		if (token.kind == TOKEN_OPTION)
			token.option->set(token.option, token.value, &err);
		if (token.kind == TOKEN_ARGUMENT)
			return complete_in_command(argc - scanner.next + 1,
						   argv + scanner.next - 1);
	}
	return completion_print(&global_syntax, argc, argv);
}
