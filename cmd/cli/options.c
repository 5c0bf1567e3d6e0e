#include "cmd/cli/options.h"

#include "base/suggest.h"
#include "cmd/cli/complete.h"
#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"

int option_set_true(const struct option_spec *option, const char *text, struct error *err)
{
	(void)text, (void)err;
	*(bool *)option->target = true;
	return 0;
}

int option_set_false(const struct option_spec *option, const char *text, struct error *err)
{
	(void)text, (void)err;
	*(bool *)option->target = false;
	return 0;
}

int option_set_text(const struct option_spec *option, const char *text, struct error *err)
{
	if (text && !*text)
		return error_usage(err, "%s is empty", option->value);
	*(const char **)option->target = text;
	return 0;
}

int option_set_word(const struct option_spec *option, const char *text, struct error *err)
{
	int index = text ? word_find(option->words, text, "value", err) : 0;

	if (index < 0)
		return -1;
	*(int *)option->target = index;
	return 0;
}

int option_set_format(const struct option_spec *option, const char *text, struct error *err)
{
	enum table_format *format = option->target;
	enum table_format wanted = str_eq(option->name, "json") ? TABLE_JSON : TABLE_CSV;

	(void)text;
	if (*format != TABLE_TEXT && *format != wanted)
		return error_usage(err, "cannot be used with %s",
				   wanted == TABLE_CSV ? "--json" : "--csv");
	*format = wanted;
	return 0;
}

static int hint_choices(const struct word *words, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	for (; words->name; words++)
		strings_add(&names, words->name);
	AUTO(mem) char *choices = strings_join(&names, ", ");
	return error_hint(err, "choose from: %s", choices);
}

int word_find(const struct word *words, const char *text, const char *noun, struct error *err)
{
	struct suggest suggest = {.typed = text};
	int index = word_index(words, text);

	if (index >= 0)
		return index;
	error_fill(err, EINVAL, STATUS_USAGE, "unknown %s '%s'", noun, text);
	for (const struct word *word = words; word->name; word++)
		suggest_offer(&suggest, word->name);
	return suggest_hint(&suggest, err) ? -1 : hint_choices(words, err);
}

/* Every usage error says what to do next. */
static int hint_usage(const struct syntax *syntax, struct error *err)
{
	if (*err->hint || err->status != STATUS_USAGE)
		return -1;
	if (!syntax->name)
		return error_hint(err, "'kft -h' shows the usage");
	return error_hint(err, "'kft %s -h' shows the usage", syntax->name);
}

static int refuse_unknown(const struct syntax *syntax, const struct token *token, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	/* A word with one dash may be a long name that has lost the other. */
	AUTO(mem) char *typed = str_format("--%s", token->word + strspn(token->word, "-"));
	struct suggest suggest = {.typed = typed};

	typed[strcspn(typed, "=")] = '\0';
	error_fill(err, EINVAL, STATUS_USAGE, "unknown option '%s'", token->spelling);
	strings_add(&names, "--help");
	options_each(option, syntax) {
		if (option_is_listed(option) && option->name)
			strings_addf(&names, "--%s", option->name);
		if (option_is_listed(option) && option->alias)
			strings_addf(&names, "--%s", option->alias);
	}
	if (strlen(typed) > strlen("--x"))
		vec_each(name, &names)
			suggest_offer(&suggest, *name);
	suggest_hint(&suggest, err);
	return -1;
}

static int take_option(const struct syntax *syntax, const struct token *token, struct error *err)
{
	const struct option_spec *option = token->option;

	if (token->kind == TOKEN_UNKNOWN)
		return refuse_unknown(syntax, token, err);
	if (token->kind == TOKEN_NO_VALUE) {
		error_fill(err, EINVAL, STATUS_USAGE, "%s needs a value: %s", token->spelling,
			   option->value);
		return option->words ? hint_choices(option->words, err) : -1;
	}
	if (token->value && !option->value)
		return error_usage(err, "%s takes no value", token->spelling);
	if (option->set(option, token->value, err) < 0)
		return error_prefix(err, "%s", token->spelling);
	return 0;
}

static int check_arguments(const struct syntax *syntax, const struct arguments *rest,
			   struct error *err)
{
	bool too_many = syntax->arguments != COMPLETE_PROGRAM && rest->argc > syntax->max_arguments;

	if (syntax->verb_required && rest->verb < 0) {
		if (!rest->argc) {
			error_fill(err, EINVAL, STATUS_USAGE, "missing a word after 'kft %s'",
				   syntax->name);
			return hint_choices(syntax->verbs, err);
		}
		word_find(syntax->verbs, rest->argv[0], "word", err);
		return error_prefix(err, "%s", syntax->name);
	}
	if (too_many)
		return error_usage(err, "unexpected argument '%s'",
				   rest->argv[syntax->max_arguments]);
	return 0;
}

char *syntax_command(const struct syntax *syntax)
{
	return syntax->name ? str_ndup(syntax->name, strcspn(syntax->name, " ")) : NULL;
}

bool options_parse(const struct syntax *syntax, int argc, char **argv, struct arguments *rest,
		   int *status)
{
	struct scanner scanner = scanner_start(syntax, argc, argv);
	struct token token;
	struct error err;
	int result = 0;

	if (completion_running()) {
		*status = completion_print(syntax, argc, argv);
		return false;
	}
	*status = 0;
	*rest = (struct arguments){.argv = argv + 1};
	while (result == 0 && (token = scanner_next(&scanner)).kind != TOKEN_END) {
		if (token.kind == TOKEN_USAGE || token.kind == TOKEN_MANUAL) {
			AUTO(mem) char *command = syntax_command(syntax);

			*status = token.kind == TOKEN_USAGE ? usage_print(syntax)
							    : manual_show(command);
			return false;
		}
		if (token.kind == TOKEN_ARGUMENT)
			rest->argv[rest->argc++] = token.word;
		else
			result = take_option(syntax, &token, &err);
	}
	rest->argv[rest->argc] = NULL;
	rest->verb = scanner.verb;
	if (result == 0 && check_arguments(syntax, rest, &err) == 0)
		return true;
	hint_usage(syntax, &err);
	*status = fail(&err);
	return false;
}
