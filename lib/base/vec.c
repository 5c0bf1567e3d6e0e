#include "base/vec.h"

#include <string.h>

#include "base/buf.h"

void strings_add(struct strings *list, const char *text)
{
	vec_push(list, str_dup(text));
}

void strings_addf(struct strings *list, const char *format, ...)
{
	struct buf text = {0};
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	vec_push(list, buf_detach(&text));
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
	AUTO(mem) char *copy = str_dup(text);

	for (char *rest = copy, *piece; (piece = strsep(&rest, separators));) {
		piece = str_trim(piece);
		if (*piece)
			strings_add(list, piece);
	}
}

bool strings_has(const struct strings *list, const char *text)
{
	vec_each(item, list)
		if (str_eq(*item, text))
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort_unique(struct strings *list)
{
	size_t kept = 0;

	vec_sort(list, compare_strings);
	for (size_t i = 0; i < list->len; i++) {
		if (kept && str_eq(list->at[kept - 1], list->at[i]))
			free(list->at[i]);
		else
			list->at[kept++] = list->at[i];
	}
	list->len = kept;
}

char *strings_join(const struct strings *list, const char *separator)
{
	struct buf text = {0};

	vec_each(item, list) {
		if (item != list->at)
			buf_puts(&text, separator);
		buf_puts(&text, *item);
	}
	return buf_detach(&text);
}

void strings_release(struct strings *list)
{
	vec_each(item, list)
		free(*item);
	vec_free(list);
}

bool ints_has(const struct ints *list, int value)
{
	vec_each(item, list)
		if (*item == value)
			return true;
	return false;
}

void ints_release(struct ints *list)
{
	vec_free(list);
}
