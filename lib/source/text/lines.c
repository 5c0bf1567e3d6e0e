#include "source/text/lines.h"

#include <inttypes.h>
#include <poll.h>

#include "source/text/paste.h"

static struct span unread(const struct lines *lines)
{
	const struct input *input = lines->input;

	return (struct span){input->ahead.data + (lines->place.at - input->ahead_at),
			     input->ahead.data + input->ahead.len};
}

/* Returns 1 if more has come, 0 at the end, or -1. */
static int read_more(struct lines *lines, struct error *err)
{
	size_t had = span_len(unread(lines));
	const unsigned char *bytes;

	if (lines->is_bounded)
		return 0;
	lines->input->at = lines->place.at;
	ptrdiff_t got = input_peek(lines->input, had + 1, &bytes, err);

	return got < 0 ? -1 : (size_t)got > had;
}

static int refuse_long_line(const struct lines *lines, struct error *err)
{
	error_fill(err, E2BIG, STATUS_FAILURE, "line %" PRIu64 " is longer than %zu KB",
		   lines->place.number + 1, LINE_LIMIT >> 10);
	return error_hint(err, "no trace has such a line: remove it");
}

static __attribute__((noinline)) int finish_line(struct lines *lines, struct span *line,
						 struct error *err)
{
	for (;;) {
		*line = unread(lines);
		const char *newline = memchr(line->at, lines->newline, span_len(*line));

		line->end = newline ?: line->end;
		if (span_len(*line) > LINE_LIMIT) {
			if (!lines->is_html)
				return refuse_long_line(lines, err);
			/* A page's scripts have lines of any length. */
			lines->place.at += span_len(*line);
			lines->place.is_hidden = true;
			continue;
		}
		int more = newline ? 1 : read_more(lines, err);

		if (newline || more < 0)
			return more;
		if (more)
			continue;
		*line = unread(lines);
		lines->is_unended = true;
		return span_len(*line) && !lines->is_bounded;
	}
}

/* Android's systrace puts the text in a script element or, in old versions, in a string. */
static __attribute__((noinline)) struct span unwrap(struct lines *lines, struct span line)
{
	bool was_hidden = lines->place.is_hidden;

	if (span_find(line, "class=\"trace-data\"") || span_find(line, "var linuxPerfData"))
		lines->place.is_hidden = false;
	else if (span_starts(span_trim(line), "</script>") || span_peek(line) == '{')
		lines->place.is_hidden = true;
	if (!span_take_last(&line, "\\n\\"))
		span_take_last(&line, "\\n\";");
	return was_hidden || lines->place.is_hidden ? (struct span){line.at, line.at} : line;
}

static __attribute__((noinline)) struct span respace(struct lines *lines, struct span line,
						     uint64_t end)
{
	struct span rest = {line.at, unread(lines).end};

	if (end > lines->checked_to) {
		lines->checked_to = lines->input->ahead_at + lines->input->ahead.len;
		lines->plain_to = paste_has_odd_spaces(rest) ? 0 : lines->checked_to;
	}
	return paste_has_odd_spaces(line) ? paste_respace(&lines->copy, line) : line;
}

int lines_next(struct lines *lines, struct span *line, struct error *err)
{
	struct span text = unread(lines);
	const char *newline = memchr(text.at, lines->newline, MIN(span_len(text), LINE_LIMIT));

	lines->is_unended = false;
	text.end = newline;
	if (!newline) {
		int found = finish_line(lines, line, err);

		if (found <= 0)
			return found;
		text = *line;
	}
	lines->place.at += span_len(text) + !lines->is_unended;
	lines->place.number++;
	if (lines->place.at > lines->plain_to)
		text = respace(lines, text, lines->place.at);
	while (text.end > text.at && (text.end[-1] == '\r' || text.end[-1] == ' '))
		text.end--;
	*line = lines->is_html ? unwrap(lines, text) : paste_strip(text, &lines->stamp_len);
	return 1;
}

void lines_skip_to(struct lines *lines, char byte)
{
	struct span text = unread(lines);
	const char *found = memchr(text.at, byte, span_len(text)) ?: text.end;
	const char *newline = memrchr(text.at, lines->newline, (size_t)(found - text.at));

	if (newline && !lines->is_html)
		lines->place.at += (uint64_t)(newline + 1 - text.at);
}

static bool can_read(const struct lines *lines, int ms)
{
	return poll(&(struct pollfd){lines->input->fd, POLLIN, 0}, 1, ms) != 0;
}

bool lines_are_ready(struct lines *lines, int ms)
{
	struct error ignored;

	for (;;) {
		struct span text = unread(lines);

		if (span_len(text) > LINE_LIMIT || memchr(text.at, lines->newline, span_len(text)))
			return true;
		if (!can_read(lines, ms))
			return false;
		if (read_more(lines, &ignored) <= 0)
			return true;
	}
}

size_t lines_waiting(const struct lines *lines)
{
	return span_len(unread(lines));
}

bool lines_read_ahead(struct lines *lines, size_t size, int ms)
{
	size_t had = lines_waiting(lines);
	uint64_t start = monotonic_ns();
	struct error ignored;

	for (int left = ms; left && lines_waiting(lines) < size && can_read(lines, left) &&
			    read_more(lines, &ignored) > 0;)
		if (ms > 0)
			left = ms - (int)MIN((monotonic_ns() - start) / NS_PER_MS, (uint64_t)ms);
	return lines_waiting(lines) > had;
}
