#include "plan/setting.h"

#include "base/symbols.h"

static char *between(char *text, const char *opening, char closing)
{
	char *start = strstr(text, opening);

	if (!start)
		return str_dup(text);
	start += strlen(opening);
	return str_ndup(start, (size_t)(strchrnul(start, closing) - start));
}

/* One item a line; "#### all functions enabled ####" and "no pid" mean that there are none. */
static char *list_of(char *text, bool takes_modules)
{
	AUTO(strings) struct strings words = {0};

	for (char *line; (line = strsep(&text, "\n"));) {
		if (!*line || *line == '#' || str_eq(line, "no pid"))
			continue;
		const char *module = symbol_cut_module(line);

		if (module && takes_modules)
			strings_addf(&words, "%s:mod:%s", line, module);
		else if (!str_starts(line, "__ftrace_invalid_address"))
			strings_add(&words, line);
	}
	return strings_join(&words, " ");
}

char *setting_from_text(const char *path, char *text)
{
	const char *file = basename(path);

	if (str_starts(file, "set_"))
		return list_of(text, str_starts(file, "set_ftrace_"));
	if (str_eq(file, "trace_clock"))
		return between(text, "[", ']');
	/* A buffer that was never used reports the size that it will expand to. */
	return between(text, "(expanded: ", ')');
}

char *setting_read(const struct tracefs *fs, const char *path, struct error *err)
{
	AUTO(mem) char *text = tracefs_read(fs, path, err);

	return text ? setting_from_text(path, text) : NULL;
}
