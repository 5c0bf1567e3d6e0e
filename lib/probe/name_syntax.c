/* Finds where the name of a C, C++, Rust or Go function ends in a probe's SPEC. */
#include "base/pattern.h"
#include "probe/scanner.h"

#define SPACES " \t\r\n"

/* Anything can be between brackets. Returns the length with both, or 0 if they do not close. */
static size_t brackets_length(const char *text)
{
	int depth = 0;

	for (const char *at = text; *at; at++) {
		for (size_t len; (len = operator_length(at));)
			at += len;
		if (!*at || (unsigned char)*at < ' ')
			break;
		if (strchr("(<[{", *at))
			depth++;
		else if (strchr(")>]}", *at) && !(*at == '>' && at[-1] == '-') && !--depth)
			return (size_t)(at + 1 - text);
	}
	return 0;
}

/* What can follow a method's parameters. */
static size_t qualifier_length(const char *text)
{
	static const char *const qualifiers[] = {" const", " volatile", " &&", " &", "const"};

	for (size_t i = 0; i < ARRAY_SIZE(qualifiers); i++) {
		size_t len = strlen(qualifiers[i]);

		if (str_starts(text, qualifiers[i]) && strchr(" %+:&", text[len]))
			return len;
	}
	return 0;
}

static size_t part_length(const char *text, const char *at)
{
	if (operator_length(at) && (at == text || at[-1] == ':'))
		return operator_length(at);
	if (*at && strchr("(<[{", *at))
		return brackets_length(at);
	if (str_starts(at, "::"))
		return 2;
	/* Go writes a dot in the last part of a package's path as %2e. */
	if (str_starts(at, "%2e"))
		return 3;
	/* A conversion, as in "operator bool"; and the arguments of "operator<< <T>". */
	if (*at == ' ' && at - text >= 10 && str_starts(at - 10, "::operator"))
		return 1;
	if (str_starts(at, " <") && at > text && at[-1] == '<')
		return 1;
	return *at && (strchr(NAME_CHARS ".@$~/-", *at) || (unsigned char)*at > 0x7f);
}

size_t user_name_length(const char *text)
{
	const char *at = text;

	for (size_t len; (len = part_length(text, at));) {
		at += len;
		while (len > 1 && (at[-1] == ')' || *(at - len) == ' ') &&
		       (len = qualifier_length(at)))
			at += len;
	}
	return (size_t)(at - text);
}

bool user_name_has_equals(const char *text)
{
	const char *scope = strstr(text, "::");

	return (scope && scope < strchr(text, '=')) || operator_length(text) > strlen("operator=");
}

bool user_name_ends_in_operator(const char *word)
{
	const char *last = strstr(word, "::operator");

	return last && operator_length(last + 2) == strlen(last + 2);
}

size_t spec_event_length(const char *text)
{
	size_t len = strspn(text, NAME_CHARS ":/");

	return text[len] == '=' && !user_name_has_equals(text) ? len + 1 : 0;
}

void spec_split_words(struct strings *words, const char *text, bool is_user)
{
	while (*(text += strspn(text, SPACES))) {
		size_t len = words->len ? 0 : spec_event_length(text);

		if (is_user && !words->len)
			len += user_name_length(text + len);
		for (int depth = 0; text[len]; len++) {
			if (depth <= 0 && strchr(SPACES, text[len]) &&
			    !(len > 1 && str_starts(text + len - 2, "*)")))
				break;
			depth += (text[len] == '(') - (text[len] == ')');
		}
		vec_push(words, str_ndup(text, len));
		text += len;
	}
}
