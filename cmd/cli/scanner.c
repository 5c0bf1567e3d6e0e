#include "cmd/cli/scanner.h"

#include <stdio.h>
#include <string.h>

struct scanner scanner_start(const struct syntax *syntax, int argc, char **argv)
{
	return (struct scanner){
		.syntax = syntax, .words = argv, .count = argc, .next = 1, .verb = -1};
}

bool scanner_at_verb(const struct scanner *scanner)
{
	if (!scanner->syntax->verbs || scanner->verb >= 0 || scanner->arguments)
		return false;
	return scanner->syntax->verb_required || scanner->next == 1;
}

static bool takes_next_word(const struct option_spec *option, const char *word)
{
	if (str_eq(word, "--") || option->flags & OPTION_JOINED)
		return false;
	if (!(option->flags & OPTION_OPTIONAL))
		return true;
	return option->words ? word_index(option->words, word) >= 0 : word[0] != '-';
}

/* Sets an option token's kind, and takes its value from the next word if none was attached. */
static void finish_option(struct scanner *scanner, struct token *token)
{
	const struct option_spec *option = token->option;

	if (!option) {
		token->kind = str_eq(token->spelling, "-h")	  ? TOKEN_USAGE
			      : str_eq(token->spelling, "--help") ? TOKEN_MANUAL
								  : TOKEN_UNKNOWN;
		return;
	}
	token->kind = TOKEN_OPTION;
	if (!option->value || token->value)
		return;
	if (scanner->next < scanner->count &&
	    takes_next_word(option, scanner->words[scanner->next]))
		token->value = scanner->words[scanner->next++];
	else if (!(option->flags & OPTION_OPTIONAL))
		token->kind = TOKEN_NO_VALUE;
}

static struct token scan_letter(struct scanner *scanner)
{
	struct token token = {.word = scanner->words[scanner->next - 1]};
	char letter = *scanner->letters++;

	snprintf(token.spelling, sizeof(token.spelling), "-%c", letter);
	options_each(option, scanner->syntax->options)
		if (option->letter == letter)
			token.option = option;
	if (token.option && token.option->value && *scanner->letters)
		token.value = scanner->letters;
	if (token.value || !*scanner->letters)
		scanner->letters = NULL;
	finish_option(scanner, &token);
	return token;
}

static struct token scan_name(struct scanner *scanner, char *word)
{
	struct token token = {.word = word};
	size_t len = strcspn(word, "=");
	const char *name = token.spelling + 2;

	snprintf(token.spelling, sizeof(token.spelling), "%.*s", (int)len, word);
	options_each(option, scanner->syntax->options)
		if ((option->name && str_eq(option->name, name)) ||
		    (option->alias && str_eq(option->alias, name)))
			token.option = option;
	if (word[len])
		token.value = word + len + 1;
	finish_option(scanner, &token);
	return token;
}

static struct token scan_operand(const struct option_spec *operand, char *word)
{
	struct token token = {.kind = TOKEN_OPTION, .word = word, .option = operand, .value = word};

	snprintf(token.spelling, sizeof(token.spelling), "%s", operand->value);
	return token;
}

struct token scanner_next(struct scanner *scanner)
{
	while (!scanner->letters && scanner->next < scanner->count) {
		bool at_verb = scanner_at_verb(scanner);
		char *word = scanner->words[scanner->next++];

		if (at_verb && (scanner->verb = word_index(scanner->syntax->verbs, word)) >= 0)
			continue;
		if (scanner->syntax->operand && !scanner->options_ended &&
		    (word[0] != '-' || !word[1]))
			return scan_operand(scanner->syntax->operand, word);
		if (scanner->options_ended || word[0] != '-' || !word[1]) {
			scanner->options_ended |= scanner->syntax->arguments == COMPLETE_PROGRAM;
			scanner->arguments++;
			return (struct token){.kind = TOKEN_ARGUMENT, .word = word};
		}
		if (str_eq(word, "--"))
			scanner->options_ended = true;
		else if (word[1] == '-')
			return scan_name(scanner, word);
		else
			scanner->letters = word + 1;
	}
	return scanner->letters ? scan_letter(scanner) : (struct token){.kind = TOKEN_END};
}
