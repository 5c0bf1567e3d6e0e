#include "elf/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "elf/symtab.h"

/* Past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text, char close)
{
	char open = *text;
	int depth = 0;

	do
		depth += (*text == open) - (*text == close);
	while (*++text && depth);
	return text;
}

/* An event's name for a function has '_' in place of each space. */
static bool same_words(const char *typed, const char *name, bool may_omit)
{
	for (const char *operator_end = name;;) {
		if (operator_length(name))
			operator_end = name + operator_length(name);
		typed += strspn(typed, " ");
		if (*name == ' ')
			typed += *++name != '_' && *typed == '_';
		else if (may_omit && *name == '<' && *typed != '<' && name >= operator_end)
			name = skip_brackets(name, '>');
		else if (may_omit && str_starts(name, "::<") && !str_starts(typed, "::<"))
			name = skip_brackets(name + 2, '>');
		else if (may_omit && str_starts(name, "[abi:") && *typed != '[')
			name = skip_brackets(name, ']');
		else if (*typed != *name)
			return false;
		else if (!*typed++ ||
			 (may_omit && *name == ')' && !*typed && !strpbrk(name + 1, ":)")))
			return true;
		else
			name++;
	}
}

/* Demangling is slow, so this first looks for the name's first word in the symbol. */
static bool may_match(const char *typed, const char *symbol)
{
	size_t len = 0;

	if (*symbol != '_' || strstr(symbol, ".cold"))
		return false;
	while (isalnum((unsigned char)typed[len]))
		len++;
	/* Mangling abbreviates std and operators, and a thunk's name starts with other words. */
	if (!str_starts(typed + len, "::") || str_starts(typed, "std:"))
		return true;
	return memmem(symbol, strlen(symbol), typed, len);
}

static bool matches(const char *typed, const char *symbol, bool may_omit)
{
	if (!may_match(typed, symbol))
		return false;
	AUTO(mem) char *name = symbol_demangle(symbol);

	if (same_words(typed, name, may_omit))
		return true;
	if (!strpbrk(typed, "([") && !strstr(typed, "::h"))
		return false;
	AUTO(mem) char *signature = symbol_signature(symbol);

	return same_words(typed, signature, may_omit);
}

bool spelling_is_exact(const char *typed, const char *symbol)
{
	return matches(typed, symbol, false);
}

bool spelling_is_short(const char *typed, const char *symbol)
{
	return matches(typed, symbol, true);
}
