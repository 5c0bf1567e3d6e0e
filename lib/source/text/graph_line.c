/*
 * A line of the graph tracer. Each column is optional:
 *
 *   TIME |  CPU)  COMM-TID |  FLAGS |  DURATION |  FUNCTION
 */
#include "base/errnos.h"
#include "source/text/line.h"

/* No task's column is wider, even with every byte escaped. */
#define TASK_COLUMN_LIMIT 96U
#define TASK_WIDTH 14
#define DURATION_WIDTH 14

static bool take_bar(struct span *text)
{
	span_take_spaces(text);
	return span_take(text, "|");
}

static bool take_time(struct line *line, struct span *text)
{
	struct span rest = *text;
	uint64_t whole;

	if (!span_take_decimal(&rest, INT64_MAX, &whole))
		return false;
	line->ts = whole;
	if (span_peek(rest) == '.') {
		rest = *text;
		if (!span_take_scaled(&rest, NS_PER_S, &line->ts) || !take_bar(&rest))
			return false;
	} else if (span_take(&rest, " us")) {
		/* The latency tracers' time. A long duration looks the same, but is the last
		 * column. */
		if (!take_bar(&rest) || !span_find(rest, " |") || whole > INT64_MAX / NS_PER_US)
			return false;
		line->ts *= NS_PER_US;
	} else if (take_bar(&rest)) {
		line->has |= HAS_TICKS;
	} else {
		return false;
	}
	line->has |= HAS_TIME;
	*text = rest;
	return true;
}

static bool take_cpu(struct line *line, struct span *text)
{
	struct span rest = *text;
	uint64_t cpu;

	if (span_take(text, "?)"))
		return true;
	if (!span_take_decimal(&rest, MAX_CPUS - 1, &cpu) || !span_take(&rest, ")"))
		return false;
	line->cpu = (int)cpu;
	line->has |= HAS_CPU;
	*text = rest;
	return true;
}

/* Of a long duration. */
static bool is_mark(char c)
{
	return c == '+' || c == '!' || c == '#' || c == '*' || c == '@' || c == '$';
}

static bool take_duration(struct line *line, struct span *text)
{
	struct span rest = *text;
	char mark = span_peek(rest);

	if (is_mark(mark)) {
		rest.at++;
		span_take_spaces(&rest);
	}
	if (mark != '|' &&
	    (!span_take_scaled(&rest, NS_PER_US, &line->duration) || !span_take(&rest, " us")))
		return false;
	if (!take_bar(&rest))
		return false;
	line->has |= HAS_DURATION_COLUMN | (mark != '|' ? HAS_DURATION : 0);
	*text = rest;
	return true;
}

static bool take_task(struct line *line, struct span *text)
{
	const char *bar = span_len(*text) && !span_starts(*text, "/* ")
				  ? memchr(text->at, '|', MIN(span_len(*text), TASK_COLUMN_LIMIT))
				  : NULL;

	if (!bar || !parse_task(&line->task, span_trim((struct span){text->at, bar})))
		return false;
	line->has |= line->task.tid < 0 ? 0 : HAS_TASK | HAS_SHORT_COMM;
	text->at = bar + 1;
	return true;
}

static bool parse_switch(struct line *line, struct span text)
{
	const char *arrow = span_find(text, " => ");

	line->kind = LINE_SWITCH;
	return arrow && parse_task(&line->previous, span_trim((struct span){text.at, arrow})) &&
	       parse_task(&line->task, span_trim((struct span){arrow + 4, text.end})) &&
	       line->previous.tid >= 0 && line->task.tid >= 0;
}

/* A number, or as kft prints an error, such as -EINVAL. */
static bool take_retval(struct line *line, struct span *text)
{
	if (span_take_number(text, &line->retval))
		return true;
	bool is_negative = span_take(text, "-");
	struct span name = span_take_name(text);

	line->retval = span_is(name, "true");
	for (int error = 1; is_negative && error <= MAX_ERRNO && !line->retval; error++)
		if (errno_name(error) && span_is(name, errno_name(error)))
			line->retval = -(uint64_t)error;
	return line->retval || span_is(name, "false") || span_is(name, "NULL");
}

/* After a call: an exit's function, an entry's caller, and the return value. */
static bool parse_remark(struct line *line, struct span text)
{
	span_take_spaces(&text);
	if (!span_len(text))
		return true;
	if (span_find(text, " | ") || span_find(text, "*/ "))
		return false;
	if (!(span_take(&text, "/* ") && span_take_last(&text, "*/")) &&
	    !(span_take(&text, "(") && span_take_last(&text, ")")))
		return false;
	if (line->kind == LINE_LEAVE && !span_starts(text, "ret="))
		line->name = take_symbol(&text);
	if (span_take(&text, "<-"))
		line->caller = take_symbol(&text);
	span_take(&text, ":");
	span_take_spaces(&text);
	line->has |= span_take(&text, "cut") ? HAS_CUT : 0;
	span_take_spaces(&text);
	/* Before Linux 6.13 the value had no label. */
	if ((span_take(&text, "ret=") || span_take(&text, "= ")) && take_retval(line, &text))
		line->has |= HAS_RETVAL;
	return true;
}

static bool parse_entry(struct line *line, struct span text)
{
	const char *open = span_len(text) ? memchr(text.at, '(', span_len(text)) : NULL;

	if (!open || open == text.at)
		return false;
	line->name = (struct span){text.at, open};
	text.at = open + 1;
	/* Nearly every line ends in one of these two ways. */
	if (span_is(text, ");") || span_is(text, ") {")) {
		line->kind = span_len(text) == 2 ? LINE_LEAF : LINE_ENTER;
		return true;
	}
	const char *close = span_find(text, ");") ?: span_find(text, ") {");

	if (!close)
		return false;
	line->text = (struct span){text.at, close};
	line->kind = close[1] == ';' ? LINE_LEAF : LINE_ENTER;
	return parse_remark(line, (struct span){close + (close[1] == ';' ? 2 : 3), text.end});
}

/* `indent` spaces came before `text`. One or two of them end the column before it. */
static bool parse_function(struct line *line, struct span text, size_t indent)
{
	line->depth = (int)(line->has && indent ? indent - 1 : indent) / 2;
	line->has |= HAS_INDENTATION;
	if (span_take(&text, "}")) {
		line->kind = LINE_LEAVE;
		return parse_remark(line, text);
	}
	if (span_take(&text, "/* ")) {
		span_take_last(&text, " */");
		return parse_event_body(line, text, true);
	}
	if (span_starts(text, "==========>") || span_starts(text, "<==========")) {
		line->kind = LINE_BLANK;
		return true;
	}
	return parse_entry(line, text);
}

bool parse_graph_call(struct line *line, struct span text)
{
	span_take_spaces(&text);
	if (!take_duration(line, &text))
		return false;
	size_t indent = span_take_spaces(&text);

	return parse_function(line, text, indent);
}

static __attribute__((noinline)) FLATTEN bool parse_any_line(struct line *line, struct span text,
							     bool is_graph)
{
	size_t indent = span_take_spaces(&text);

	if (take_cpu(line, &text)) {
		indent = span_take_spaces(&text);
	} else if (take_time(line, &text)) {
		indent = span_take_spaces(&text);
		indent = take_cpu(line, &text) ? span_take_spaces(&text) : indent;
	}
	if (!take_duration(line, &text)) {
		if (take_task(line, &text))
			indent = span_take_spaces(&text);
		if (!is_digit(span_peek(text)) && span_peek(text) != '|' &&
		    take_flags(line, &text)) {
			indent = span_take_spaces(&text);
			indent = span_take(&text, "|") ? span_take_spaces(&text) : indent;
		}
		take_duration(line, &text);
	}
	if (line->has & HAS_DURATION_COLUMN)
		indent = span_take_spaces(&text);
	else if (line->has == HAS_CPU && !span_starts(text, "/*") && parse_switch(line, text))
		return true;
	if (!line->has && !is_graph)
		return false;
	if (!parse_function(line, text, indent))
		return false;
	if (line->has & HAS_DURATION_COLUMN || !line_is_call(line))
		return true;
	/* With so few columns, anything else could end like a call. */
	text = line->name;
	take_symbol(&text);
	return !span_len(text);
}

/* "12.345 us", as the kernel prints any duration under 10 ms. */
static bool usual_duration(const char *at, uint64_t *duration)
{
	const char *start = at;
	uint64_t us = 0;

	while (is_digit(*at) && at - start < 4)
		us = us * 10 + (uint64_t)(*at++ - '0');
	if (at == start || *at != '.' || !is_digit(at[1]) || !is_digit(at[2]) || !is_digit(at[3]) ||
	    memcmp(at + 4, " us ", 4) != 0)
		return false;
	*duration =
		us * NS_PER_US + (uint64_t)((at[1] - '0') * 100 + (at[2] - '0') * 10 + at[3] - '0');
	return true;
}

/*
 * A shortcut for nearly every line of a graph: a call with no values, whose columns have their
 * usual widths. It gives what parse_any_line() would. `text` starts at the duration's column.
 */
static bool parse_usual_call(struct line *line, struct span text)
{
	unsigned int has = HAS_DURATION_COLUMN | HAS_INDENTATION;
	const char *start = text.at;

	if (span_len(text) <= DURATION_WIDTH + 1 || text.at[DURATION_WIDTH] != '|')
		return false;
	if (!span_starts(text, "              ")) {
		if (text.at[1] != ' ' || (*text.at != ' ' && !is_mark(*text.at)) ||
		    !usual_duration(text.at + 2, &line->duration))
			return false;
		has |= HAS_DURATION;
	}
	text.at += DURATION_WIDTH + 1;
	size_t indent = span_take_spaces(&text);

	if (span_is(text, "}")) {
		line->kind = LINE_LEAVE;
		text.end = text.at;
	} else if (span_take(&text, "} /* ")) {
		line->kind = LINE_LEAVE;
		if (!span_take_last(&text, " */") || memchr(text.at, ' ', span_len(text)))
			return false;
	} else if (is_name_letter(span_peek(text)) && span_take_last(&text, "();")) {
		line->kind = LINE_LEAF;
	} else if (is_name_letter(span_peek(text)) && span_take_last(&text, "() {")) {
		line->kind = LINE_ENTER;
	} else {
		return false;
	}
	line->name = text;
	line->depth = (int)(indent - (indent > 0)) / 2;
	line->has |= has;
	line->usual_call = start;
	return true;
}

FLATTEN bool line_parse_next_call(struct line *line, struct span text)
{
	line->has &= HAS_CPU | HAS_TASK | HAS_SHORT_COMM;
	return parse_usual_call(line, text);
}

FLATTEN bool parse_graph_line(struct line *line, struct span text, bool is_graph)
{
	struct span rest = text;

	if (span_take(&rest, " ") && take_cpu(line, &rest) && span_take(&rest, " ")) {
		if (parse_usual_call(line, rest))
			return true;
		/* The task's column is as wide as the duration's, unless a name has widened it. */
		const char *bar = span_len(rest) > TASK_WIDTH + 3 && rest.at[TASK_WIDTH + 1] == '|'
					  ? rest.at + TASK_WIDTH + 1
					  : span_find(rest, "|");

		if (bar && bar + 1 < rest.end &&
		    parse_task(&line->task, span_trim((struct span){rest.at, bar})) &&
		    line->task.tid >= 0 &&
		    parse_usual_call(line, (struct span){bar + 2, rest.end})) {
			line->has |= HAS_TASK | HAS_SHORT_COMM;
			return true;
		}
	}
	line->has = 0;
	line->cpu = 0;
	return parse_any_line(line, text, is_graph);
}
