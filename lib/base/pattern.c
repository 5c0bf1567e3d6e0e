#include "base/pattern.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's longest symbol, with room for a module's name. */
#define PATTERN_MAX 600

bool is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

bool glob_matches(const char *glob, const char *text)
{
	return fnmatch(glob, text, FNM_NOESCAPE) == 0;
}

bool glob_matches_any(const char *const *globs, const char *text)
{
	for (; *globs; globs++)
		if (glob_matches(*globs, text))
			return true;
	return false;
}

/* A recording can have a program's functions, whose names have "::". */
static const char *find_single_colon(const char *text)
{
	while (*(text = strchrnul(text, ':')) && text[1] == ':')
		text += 2;
	return text;
}

int pattern_parse(struct pattern *pattern, const char *text, struct error *err)
{
	static const char marker[] = ":mod:";
	const char *colon = find_single_colon(text);
	const char *module = str_starts(colon, marker) ? colon + strlen(marker) : NULL;
	bool blank = !*text;

	*pattern = (struct pattern){0};
	for (const char *at = text; *at; at++)
		blank |= (unsigned char)*at <= ' ';
	if (strlen(text) > PATTERN_MAX)
		return error_usage(err, "a function pattern is longer than %d bytes", PATTERN_MAX);
	/* tracefs would parse other text after a colon as a command, and split at a space. */
	if (blank || (*colon && (!module || !*module || strchr(module, ':')))) {
		error_fill(err, EINVAL, STATUS_USAGE, "'%s' is not a function pattern", text);
		return error_hint(err, "write NAME, a glob such as 'vfs_*', or [GLOB]:mod:MODULE");
	}
	pattern->name = colon == text ? str_dup("*") : str_ndup(text, (size_t)(colon - text));
	pattern->is_glob = is_glob(pattern->name);
	if (!module)
		return 0;
	pattern->module = str_dup(module);
	/* modprobe accepts '-' or '_', but the kernel's module names use only '_'. */
	for (char *at = pattern->module; *at && !strchr(module, '['); at++)
		if (*at == '-')
			*at = '_';
	return 0;
}

void pattern_release(struct pattern *pattern)
{
	free(pattern->name);
	free(pattern->module);
	*pattern = (struct pattern){0};
}

bool pattern_matches(const struct pattern *pattern, const char *name, const char *module)
{
	if (pattern->module && (!module || !glob_matches(pattern->module, module)))
		return false;
	if (pattern->is_glob)
		return glob_matches(pattern->name, name);
	if (!str_starts(name, pattern->name))
		return false;
	const char *suffix = name + strlen(pattern->name);

	/* A .cold symbol is a fragment of the function, not an entry point. */
	return !*suffix || (*suffix == '.' && !strstr(suffix, ".cold"));
}

size_t operator_length(const char *text)
{
	static const char *const signs[] = {
		"->*", "<=>", "<<=", ">>=",    "()",   "[]",	    "->",     "<<", ">>",
		"<=",  ">=",  "==",  "!=",     "&&",   "||",	    "++",     "--", "+=",
		"-=",  "*=",  "/=",  "%=",     "&=",   "|=",	    "^=",     "+",  "-",
		"*",   "/",   "%",   "&",      "|",    "^",	    "~",      "!",  "=",
		"<",   ">",   ",",   " new[]", " new", " delete[]", " delete"};
	size_t len = strlen("operator");

	if (!str_starts(text, "operator") || str_starts(text + len, "%return"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (str_starts(text + len, signs[i]))
			return len + strlen(signs[i]);
	return 0;
}

void names_split(struct strings *names, const char *text)
{
	int depth = 0;

	for (const char *at = text;; at++) {
		for (size_t len; (len = operator_length(at));)
			at += len;
		if (*at && strchr("(<[{", *at))
			depth++;
		else if (depth && *at && strchr(")>]}", *at) && !(*at == '>' && at[-1] == '-'))
			depth--;
		if (*at && (depth || *at != ','))
			continue;
		AUTO(mem) char *name = str_ndup(text, (size_t)(at - text));

		strings_split(names, name, "\n");
		if (!*at)
			return;
		text = at + 1;
	}
}
