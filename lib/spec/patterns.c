#include "spec/patterns.h"

#include "base/file.h"
#include "base/pattern.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int add_pattern(struct strings *patterns, const char *text, struct error *err)
{
	AUTO(pattern) struct pattern pattern = {0};

	if (pattern_parse(&pattern, text, err) < 0)
		return -1;
	strings_add(patterns, text);
	return 0;
}

/* A word in brackets is the module of the name before it, as in available_filter_functions. */
static int add_words(struct strings *patterns, const char *line, struct error *err)
{
	AUTO(strings) struct strings words = {0};

	strings_split(&words, line, ", \t\r\n");
	for (size_t i = 0; i < words.len; i++) {
		const char *name = words.at[i], *next = i + 1 < words.len ? words.at[i + 1] : "";
		bool has_module = *next == '[' && strchr(next, ']') == next + strlen(next) - 1;
		AUTO(mem)
		char *text = has_module ? str_format("%s:mod:%.*s", name, (int)strlen(next) - 2,
						     next + 1)
					: str_dup(name);

		i += has_module;
		if (add_pattern(patterns, text, err) < 0)
			return -1;
	}
	return 0;
}

static int read_list(const char *path, struct buf *text, struct error *err)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fd_read_all(fd, text, PATTERN_FILE_LIMIT) < 0) {
		error_fill_errno(err, "cannot read '%s'", path);
		return error_hint(
			err, "@FILE takes a text file of up to %zu MB, with a name on each line",
			PATTERN_FILE_LIMIT >> 20);
	}
	if (strlen(buf_str(text)) == text->len)
		return 0;
	error_fill(err, EILSEQ, STATUS_FAILURE, "'%s' has NUL bytes, so it is UTF-16 or not text",
		   path);
	return error_hint(err, "save it as UTF-8, with a name on each line");
}

static int add_file(struct strings *patterns, const char *path, struct error *err)
{
	AUTO(buf) struct buf text = {0};
	size_t before = patterns->len, number = 0;

	if (read_list(path, &text, err) < 0)
		return -1;
	char *rest =
		text.data + (str_starts(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	while (*rest) {
		size_t len = strcspn(rest, "\r\n");
		AUTO(mem) char *line = str_ndup(rest, strcspn(rest, "#\r\n"));

		number++;
		if (add_words(patterns, line, err) < 0)
			return error_prefix(err, "%s:%zu", path, number);
		rest += len + (str_starts(rest + len, "\r\n") ? 2 : rest[len] != '\0');
	}
	if (patterns->len > before)
		return 0;
	error_fill(err, EINVAL, STATUS_FAILURE, "'%s' names no function", path);
	return error_hint(err, "put a name on each line; # starts a comment");
}

static int empty_list(struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "the list of functions is empty");
	return error_hint(err, "give a name, a glob such as 'vfs_*', or @FILE");
}

int patterns_add(struct strings *patterns, const char *text, struct error *err)
{
	AUTO(strings) struct strings items = {0};

	strings_split(&items, text, ",\n");
	if (!items.len)
		return empty_list(err);
	vec_each(item, &items)
		if ((**item == '@' ? add_file(patterns, *item + 1, err)
				   : add_words(patterns, *item, err)) < 0)
			return -1;
	return 0;
}

int patterns_add_in_program(struct strings *patterns, const char *text, const char *binary,
			    struct error *err)
{
	AUTO(strings) struct strings items = {0};
	size_t before = patterns->len;

	names_split(&items, text);
	vec_each(item, &items) {
		AUTO(buf) struct buf file = {0};
		AUTO(strings) struct strings lines = {0};

		if (**item == '@' && read_list(*item + 1, &file, err) < 0)
			return -1;
		const char *list = **item == '@' ? buf_str(&file) : *item;

		list += str_starts(list, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
		strings_split(&lines, list, "\r\n");
		vec_each(line, &lines)
			if (**line != '#')
				strings_addf(patterns, "%s\n%s", *line, binary);
	}
	return patterns->len > before ? 0 : empty_list(err);
}

const char *pattern_program(const char *item)
{
	const char *end = strchr(item, '\n');

	return end ? end + 1 : NULL;
}

size_t patterns_in_programs(const struct strings *patterns)
{
	size_t count = 0;

	vec_each(item, patterns)
		count += pattern_program(*item) != NULL;
	return count;
}
