#include "source/text/paste.h"

#define TAB_WIDTH 8
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ESCAPE '\x1b'
/* Of a log's date and host together. */
#define STAMP_LIMIT 128U

static bool take_quote(struct span *line)
{
	struct span rest = *line;

	span_take(&rest, " ");
	if (!span_take(&rest, ">"))
		return false;
	span_take(&rest, " ");
	*line = rest;
	return true;
}

/* printk's "<4>", "[  12.345678]" and "[  T123]", and the dates of dmesg -T. */
static bool take_bracketed(struct span *line)
{
	struct span rest = *line;
	uint64_t number;

	if (span_take(&rest, "<") && span_take_decimal(&rest, 191, &number) &&
	    span_take(&rest, ">") && span_peek(rest) != '-') {
		*line = rest;
		return true;
	}
	const char *close = span_peek(*line) == '['
				    ? memchr(line->at, ']', MIN(span_len(*line), STAMP_LIMIT))
				    : NULL;

	if (!close || (!is_digit(close[-1]) && close[-1] != '>') ||
	    span_peek((struct span){close + 1, line->end}) == '-')
		return false;
	line->at = close + 1;
	span_take(line, " ");
	return true;
}

/* Whether the line starts like `shape`, in which 9 is a digit, A a letter and _ anything. */
static bool has_shape(struct span line, const char *shape)
{
	for (; *shape; shape++, line.at++) {
		char c = span_peek(line);

		if (!c || !(*shape == '9'   ? is_digit(c)
			    : *shape == 'A' ? is_name_letter(c)
					    : *shape == '_' || *shape == c))
			return false;
	}
	return true;
}

/* The dates of syslog, the journal and CI jobs, with any host and "kernel:" after them. */
static bool take_date(struct span *line)
{
	static const char *const shapes[] = {"AAA _9 99:99:99", "9999-99-99_99:99:99", "99:99:99"};
	struct span rest = *line;
	size_t i = 0;

	while (i < ARRAY_SIZE(shapes) && !has_shape(rest, shapes[i]))
		i++;
	if (i == ARRAY_SIZE(shapes))
		return false;
	for (rest.at += strlen(shapes[i]); span_len(rest) && !span_take(&rest, " ");)
		rest.at++;
	*line = rest;
	return true;
}

/* "HOST kernel: ", or "kernel: ". */
static bool take_tag(struct span *line)
{
	struct span rest = *line;

	if (!span_starts(rest, "kernel:"))
		while (span_len(rest) && !span_take(&rest, " "))
			rest.at++;
	if (!span_take(&rest, "kernel:"))
		return false;
	span_take(&rest, " ");
	*line = rest;
	return true;
}

struct span paste_strip_prefixes(struct span line, size_t *stamp_len)
{
	size_t expected = *stamp_len;

	while (span_take(&line, BYTE_ORDER_MARK) || take_quote(&line))
		continue;
	struct span rest = line;

	while (take_bracketed(&rest) || take_date(&rest) || take_tag(&rest) || take_quote(&rest))
		continue;
	*stamp_len = (size_t)(rest.at - line.at);
	/* A log's empty line has the prefix of the others. A lone "[0]" ends a wrapped line. */
	return span_len(rest) || *stamp_len + 1 == expected || *stamp_len == expected ? rest : line;
}

bool paste_has_odd_spaces(struct span text)
{
	return memchr(text.at, '\t', span_len(text)) || memchr(text.at, ESCAPE, span_len(text)) ||
	       memchr(text.at, NO_BREAK_SPACE[0], span_len(text));
}

static bool take_color(struct span *line)
{
	struct span rest = *line;

	if (!span_take(&rest, "\x1b["))
		return false;
	while (is_digit(span_peek(rest)) || span_peek(rest) == ';')
		rest.at++;
	if (!span_take(&rest, "m") && !span_take(&rest, "K"))
		return false;
	*line = rest;
	return true;
}

struct span paste_respace(struct buf *out, struct span line)
{
	/* What a program wrote stays as it is. */
	const char *marker = span_find(line, "tracing_mark_write: ") ?: line.end;

	out->len = 0;
	while (line.at < marker) {
		if (span_take(&line, "\t"))
			buf_fill(out, ' ', (ptrdiff_t)(TAB_WIDTH - out->len % TAB_WIDTH));
		else if (span_take(&line, NO_BREAK_SPACE))
			buf_putc(out, ' ');
		else if (!take_color(&line))
			buf_putc(out, *line.at++);
	}
	buf_add(out, line.at, span_len(line));
	const char *start = buf_str(out);

	return (struct span){start, start + out->len};
}
