/*
 * The line of an event or of the function tracer, in the usual and in the latency format:
 *
 *   INSTANCE: COMM-TID (TGID) [CPU] FLAGS SECONDS: BODY
 *   INSTANCE: COMM-TID CPUFLAGS MICROSECONDSus+: BODY
 */
#include "source/text/fields.h"
#include "source/text/line.h"

#define COMM_COLUMN 16
#define SHORT_COMM_COLUMN 8
/* How far into a line the id of its task may be. */
#define HEAD_LIMIT 384U

static bool take_time(struct line *line, struct span *text)
{
	struct span rest = *text;

	if (span_take(text, "?:"))
		return true;
	if (!span_take_decimal(&rest, INT64_MAX, &line->ts))
		return false;
	if (span_peek(rest) == '.') {
		rest = *text;
		if (!span_take_scaled(&rest, NS_PER_S, &line->ts))
			return false;
	} else if (span_take(&rest, "us") && line->ts <= INT64_MAX / NS_PER_US) {
		line->ts *= NS_PER_US;
		/* The mark of the delay until the next line. */
		rest.at += span_len(rest) && *rest.at != ':';
	} else {
		line->has |= HAS_TICKS;
	}
	line->has |= HAS_TIME;
	*text = rest;
	return span_take(text, ":");
}

/* From the task's id to the colon after the time. */
static bool take_columns(struct line *line, struct span *text)
{
	uint64_t tid = UINT64_MAX, number = 0, cpu;

	line->has = 0;
	if (!span_take(text, "?") && !span_take_decimal(text, MAX_TID, &tid))
		return false;
	/* kft adds the id that a task has in its own PID namespace. */
	if (span_take(text, "(") &&
	    !(span_take_decimal(text, MAX_TID, &cpu) && span_take(text, ")")))
		return false;
	if (!span_take_spaces(text))
		return false;
	if (span_take(text, "(")) {
		while (span_take(text, " ") || span_take(text, "-"))
			continue;
		span_take_decimal(text, MAX_TID, &number);
		if (!span_take(text, ")"))
			return false;
		span_take_spaces(text);
	}
	bool has_brackets = span_take(text, "[");
	bool has_cpu = !has_brackets || !span_take(text, "  ?");

	cpu = 0;
	if ((has_cpu && !span_take_decimal(text, MAX_CPUS - 1, &cpu)) ||
	    has_brackets != span_take(text, "]"))
		return false;
	span_take_spaces(text);
	if (!take_flags(line, text) && !has_brackets)
		return false;
	span_take_spaces(text);
	line->task.tid = (int)tid;
	line->pid = (int)number;
	line->cpu = (int)cpu;
	line->has |= (has_cpu ? HAS_CPU : 0) | (tid == UINT64_MAX ? 0 : HAS_TASK) |
		     (has_brackets ? 0 : HAS_SHORT_COMM);
	return take_time(line, text);
}

/* A name may have any byte, so only the width of its column tells it from what is before it. */
static bool parse_head(struct line *line, struct span head)
{
	ptrdiff_t column = line->has & HAS_SHORT_COMM ? SHORT_COMM_COLUMN : COMM_COLUMN;

	span_take_spaces(&head);
	/* This is the end of another line, which a mail program has moved here. */
	if (span_len(head) >= COMM_COLUMN && (span_find(head, "=") || span_find(head, "|")))
		return false;
	const char *colon = span_find(head, ": ");

	if (colon && head.end - colon >= column + 2 &&
	    !memchr(head.at, ' ', (size_t)(colon - head.at))) {
		line->instance = (struct span){head.at, colon};
		head.at = colon + 2;
	}
	for (const char *gap; head.end - head.at >= COMM_COLUMN && (gap = span_find(head, "  "));)
		head.at = gap + 2;
	span_take_spaces(&head);
	line->task.comm = head;
	return true;
}

/* Returns the dash before the task's id, or NULL. `rest` is what follows the columns. */
static const char *find_columns(struct line *line, struct span text, struct span *rest)
{
	const char *limit = text.at + MIN(span_len(text), HEAD_LIMIT);

	for (const char *dash = text.at;
	     dash < limit && (dash = memchr(dash, '-', (size_t)(limit - dash))); dash++) {
		*rest = (struct span){dash + 1, text.end};
		if (take_columns(line, rest))
			return dash;
	}
	return NULL;
}

bool has_event_columns(struct span text)
{
	struct line line = {0};

	return find_columns(&line, text, &text);
}

bool parse_event_line(struct line *line, struct span text)
{
	struct span rest;
	const char *dash = find_columns(line, text, &rest);

	if (!dash || !parse_head(line, (struct span){text.at, dash}))
		return false;
	span_take_spaces(&rest);
	return parse_event_body(line, rest, false);
}

/* A graph's record as `trace-cmd report -R` or -N prints it. */
static bool parse_raw_call(struct line *line, struct span text, bool is_exit)
{
	uint64_t began = 0, ended = 0, depth = UINT64_MAX;
	struct named_value field;

	for (struct span rest = text; fields_next(&rest, &field);) {
		if (span_is(field.name, "func"))
			line->name = take_symbol(&field.value);
		else if (span_is(field.name, "retaddr"))
			line->caller = take_symbol(&field.value);
		else if (span_is(field.name, "depth"))
			span_take_number(&field.value, &depth);
		else if (span_is(field.name, "calltime"))
			span_take_hex(&field.value, &began);
		else if (span_is(field.name, "rettime"))
			span_take_hex(&field.value, &ended);
		else if (span_is(field.name, "retval") &&
			 span_take_hex(&field.value, &line->retval))
			line->has |= HAS_RETVAL;
	}
	line->kind = is_exit ? LINE_LEAVE : LINE_ENTER;
	line->depth = (int)depth;
	line->duration = ended > began ? ended - began : 0;
	line->has |= HAS_DURATION_COLUMN | (ended ? HAS_DURATION : 0);
	return span_len(line->name) && depth <= INT16_MAX;
}

/* NAME(ARGUMENTS) <-CALLER. Only the name is always there. */
static bool parse_function(struct line *line, struct span text)
{
	line->kind = LINE_FUNCTION;
	line->text = (struct span){0};
	span_take(&text, "ip=");
	line->name = take_symbol(&text);
	if (span_take(&text, "(")) {
		const char *close = span_find(text, ") <-");

		if (!close && !span_ends(text, ")"))
			return false;
		line->text = (struct span){text.at, close ?: text.end - 1};
		text.at = line->text.end + 1;
	}
	if (span_take(&text, " <-- ") || span_take(&text, " <-") || span_take(&text, " parent_ip="))
		line->caller = take_symbol(&text);
	return span_len(line->name) && (!span_len(text) || span_len(line->caller));
}

/* What trace-cmd and kft print after "print:": the function that wrote it, and the message. */
static bool parse_print(struct line *line, struct span text)
{
	bool is_raw = span_take(&text, "ip=");
	struct span rest = text, name = take_symbol(&rest);

	line->kind = LINE_PRINT;
	line->name = (struct span){0};
	if (is_raw ? span_take(&rest, " buf=") : span_take(&rest, ": ") || span_take(&rest, ":")) {
		line->name = name;
		text = rest;
	}
	line->text = text;
	return true;
}

/* The events that trace-cmd and kft name, but the kernel does not. */
static bool parse_named(struct line *line, struct span name, struct span text)
{
	bool is_exit = span_is(name, "funcgraph_exit");

	if (is_exit || span_is(name, "funcgraph_entry") || span_is(name, "fgraph_retaddr_entry")) {
		line->has |= HAS_CALL_EVENT;
		return span_starts(text, "func=") ? parse_raw_call(line, text, is_exit)
						  : parse_graph_call(line, text);
	}
	if (span_is(name, "function"))
		return parse_function(line, text);
	if (span_is(name, "print") || span_is(name, "bprint") || span_is(name, "bputs"))
		return parse_print(line, text);
	line->name = name;
	line->text = text;
	if (span_is(name, "kernel_stack"))
		line->kind = LINE_STACK;
	else if (span_is(name, "user_stack") && span_starts(text, "<user stack trace"))
		line->kind = LINE_USER_STACK;
	else if (span_take(&line->name, "sys_enter_"))
		line->kind = LINE_SYSCALL_ENTER;
	else if (span_take(&line->name, "sys_exit_"))
		line->kind = LINE_SYSCALL_EXIT;
	else
		line->kind = LINE_EVENT;
	return span_len(line->name);
}

/* The kernel's own forms: "sys_read(fd: 3, ...)" and "sys_read -> 0x1". */
static bool parse_syscall(struct line *line, struct span text)
{
	if (!span_take(&text, "sys_"))
		return false;
	line->name = span_take_name(&text);
	if (span_take(&text, " -> "))
		line->kind = LINE_SYSCALL_EXIT;
	else if (span_take(&text, "(") && span_take_last(&text, ")") &&
		 (!span_len(text) || span_find(text, ": ")))
		line->kind = LINE_SYSCALL_ENTER;
	else
		return false;
	line->text = text;
	return span_len(line->name);
}

/* The comments that kft adds to a graph. Only its count of repeated calls has a duration. */
static bool parse_kft_remark(struct line *line, struct span text)
{
	if (line->has & HAS_DURATION || span_ends(text, "--no-fold shows all"))
		line->kind = LINE_FOLD;
	else if (span_starts(text, "on CPU ") && span_find(text, ", waiting for a CPU "))
		line->kind = LINE_BLANK;
	return line->kind != LINE_PRINT;
}

bool parse_event_body(struct line *line, struct span text, bool is_comment)
{
	struct span rest = text, symbol = take_symbol(&rest);
	bool is_named = span_len(symbol) && (span_take(&rest, ": ") || span_is(rest, ":"));
	struct span tail = symbol, name = span_take_name(&tail);

	if (span_is(rest, ":"))
		rest.at = rest.end;
	if (span_starts(text, "<stack trace") || span_starts(text, "<user stack trace")) {
		line->kind = text.at[1] == 's' ? LINE_STACK : LINE_USER_STACK;
		line->text = text;
		return true;
	}
	if (!is_named && parse_syscall(line, text))
		return true;
	line->kind = LINE_PRINT;
	if (is_comment && parse_kft_remark(line, text))
		return true;
	/* A graph has a marker's bare text, which may itself start with a word and a colon. */
	if (is_comment &&
	    (!is_named || span_len(tail) ||
	     (!event_system(name) && !span_find(rest, "=") && span_peek(rest) != '('))) {
		line->name = (struct span){0};
		line->text = text;
		return true;
	}
	if (!is_named)
		return parse_function(line, text);
	/* Old kernels name a marker's function "0". Only a function has an offset or a module. */
	if (span_is(name, "tracing_mark_write") || is_digit(*name.at) || span_len(tail)) {
		line->name = span_is(name, "0") ? SPAN("tracing_mark_write") : symbol;
		line->text = rest;
		return true;
	}
	span_take_spaces(&rest);
	return parse_named(line, name, rest);
}
