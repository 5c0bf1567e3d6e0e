#include "cmd/browse/fit.h"

#include <wchar.h>

#include "base/escape.h"

#define ELLIPSIS ".."

/* Returns the length of the first character, or 0 if it cannot be shown. */
static size_t measure(const char *text, int *columns)
{
	wchar_t character;
	size_t len = mbrtowc(&character, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){0});

	*columns = len && len <= MB_CUR_MAX ? wcwidth(character) : -1;
	return *columns < 0 ? 0 : len;
}

/* Returns the width of the text that it leaves in `safe`. */
static int make_safe(struct buf *safe, const char *text)
{
	AUTO(buf) struct buf escaped = {0};
	int width = 0, columns;

	escape_text_str(&escaped, text);
	for (const char *at = buf_str(&escaped); *at;) {
		size_t len = measure(at, &columns);

		if (len)
			buf_add(safe, at, len);
		else
			buf_printf(safe, "\\x%02x", (unsigned char)*at);
		at += len ?: 1;
		width += len ? columns : 4;
	}
	return width;
}

/* How many bytes of safe text fit in `*width` columns. It leaves the columns that remain. */
static size_t prefix_len(const char *safe, int *width)
{
	size_t len = 0, more;

	for (int columns; (more = measure(safe + len, &columns)) && columns <= *width; len += more)
		*width -= columns;
	return len;
}

static void add_columns(struct buf *out, const char *safe, int skip, int width)
{
	safe += prefix_len(safe, &skip);
	/* Half of a wide character shows as a space. */
	if (skip && *safe && width > 0) {
		safe += measure(safe, &skip);
		buf_putc(out, ' ');
		width--;
	}
	buf_add(out, safe, prefix_len(safe, &width));
	buf_fill(out, ' ', width);
}

int text_width(const char *text)
{
	AUTO(buf) struct buf safe = {0};

	return make_safe(&safe, text);
}

void fit_text(struct buf *out, const char *text, int skip, int width)
{
	AUTO(buf) struct buf safe = {0};
	bool is_cut = make_safe(&safe, text) - skip > width && width > 0;

	add_columns(out, buf_str(&safe), skip, width - is_cut);
	buf_puts(out, is_cut ? "$" : "");
}

void fit_name(struct buf *out, const char *text, int width)
{
	AUTO(buf) struct buf safe = {0};
	int whole = make_safe(&safe, text), room = width - (int)strlen(ELLIPSIS);

	if (whole <= width || room < 2) {
		add_columns(out, buf_str(&safe), 0, width);
		return;
	}
	add_columns(out, buf_str(&safe), 0, room - room / 2);
	buf_puts(out, ELLIPSIS);
	add_columns(out, buf_str(&safe), whole - room / 2, room / 2);
}

void wrap_text(struct strings *lines, const char *text, int width, size_t most)
{
	AUTO(buf) struct buf safe = {0};

	make_safe(&safe, text);
	for (const char *rest = buf_str(&safe); lines->len < most;) {
		size_t len = prefix_len(rest, &(int){MAX(width, 2)});

		if (!rest[len] || lines->len + 1 == most) {
			strings_add(lines, rest);
			return;
		}
		const char *space = memrchr(rest, ' ', len + 1);

		len = space && space > rest ? (size_t)(space - rest) : len;
		vec_push(lines, str_ndup(rest, len));
		rest += len + (rest[len] == ' ');
	}
}
