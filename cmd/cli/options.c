#include "cmd/cli/options.h"

#include "base/suggest.h"
#include "cmd/cli/complete.h"
#include "cmd/cli/scanner.h"
#include "cmd/cmd.h"

int options_fail(const struct syntax *syntax, struct error *err)
{
	if (!*err->hint && err->status == STATUS_USAGE)
		error_add_hint(err, "'kft %s%s-h' shows the usage", syntax->name ?: "",
			       syntax->name ? " " : "");
	return fail(err);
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
	options_each(option, syntax->options) {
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
	*status = options_fail(syntax, &err);
	return false;
}

static struct scanner scan_words(const struct syntax *syntax, const struct strings *words)
{
	struct scanner scanner = scanner_start(syntax, (int)words->len, words->at);

	scanner.next = 0;
	return scanner;
}

int options_set(const struct syntax *syntax, const struct strings *words, struct error *err)
{
	struct scanner scanner = scan_words(syntax, words);

	for (struct token token; (token = scanner_next(&scanner)).kind != TOKEN_END;) {
		if (token.kind == TOKEN_ARGUMENT)
			return error_usage(err, "'%s' is not an option, such as -G FUNC",
					   token.word);
		if (token.kind == TOKEN_USAGE || token.kind == TOKEN_MANUAL)
			return error_usage(err, "'kft %s %s' lists the options, in a shell",
					   syntax->name, token.spelling);
		if (take_option(syntax, &token, err) < 0)
			return -1;
	}
	return 0;
}

void options_copy(const struct syntax *syntax, const struct strings *words, const char *except,
		  struct strings *to)
{
	struct scanner scanner = scan_words(syntax, words);

	for (struct token token; (token = scanner_next(&scanner)).kind != TOKEN_END;) {
		if (token.kind != TOKEN_OPTION || has_word(except, token.option->name))
			continue;
		strings_add(to, token.spelling);
		if (token.value)
			strings_add(to, token.value);
	}
}
