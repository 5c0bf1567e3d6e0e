/* Tells the forms of line apart, and parses the columns that they share. */
#include "source/text/line.h"

bool parse_task(struct line_task *task, struct span text)
{
	const char *dash = text.end;
	uint64_t tid;

	while (dash > text.at && *--dash != '-')
		continue;
	struct span id = {dash, text.end};

	if (!span_take(&id, "-"))
		return false;
	if (span_is(id, "?"))
		tid = UINT64_MAX;
	else if (!span_take_decimal(&id, MAX_TID, &tid) || (span_len(id) && !span_ends(id, ")")))
		return false;
	*task = (struct line_task){(int)tid, {text.at, dash}};
	return true;
}

/* Where `c` is in `letters`, or -1. */
static int place_in(const char *letters, char c)
{
	const char *found = c ? strchr(letters, c) : NULL;

	return found ? (int)(found - letters) : -1;
}

bool take_flags(struct line *line, struct span *text)
{
	static const uint8_t irqs[] = {0, FLAG_IRQS_OFF, FLAG_BH_OFF, FLAG_IRQS_OFF | FLAG_BH_OFF,
				       0};
	static const uint8_t contexts[] = {
		0,	  FLAG_SOFTIRQ,		  FLAG_HARDIRQ, FLAG_SOFTIRQ | FLAG_HARDIRQ,
		FLAG_NMI, FLAG_NMI | FLAG_HARDIRQ};
	static const char counts[] = ".123456789abcdef";
	const char *at = text->at;
	size_t len = 0;

	while (len < span_len(*text) && (at[len] == '.' || is_name_letter(at[len])))
		len++;
	if (len < 4 || len > 7 || (len < span_len(*text) && at[len] != ' '))
		return false;
	/* The real-time patches had a column of their own for a lazy reschedule. */
	size_t extra = len > 5;
	int irq = place_in(".dbDX", at[0]), resched = place_in(".npNlbLB", at[1]);
	int context = place_in(".shHzZ", at[2 + extra]), preempt = place_in(counts, at[3 + extra]);
	int migrate = len == 5 ? place_in(counts, at[4]) : 0;

	if (irq < 0 || resched < 0 || context < 0 || preempt < 0 || migrate < 0)
		return false;
	line->flags =
		(uint8_t)(irqs[irq] | contexts[context] | (resched & 1 ? FLAG_NEED_RESCHED : 0) |
			  (resched & 2 ? FLAG_PREEMPT_RESCHED : 0) |
			  (resched & 4 ? FLAG_LAZY_RESCHED : 0));
	line->preempt_count = (uint8_t)(migrate << 4 | preempt);
	line->has |= HAS_FLAGS;
	text->at += len;
	return true;
}

struct span take_symbol(struct span *text)
{
	struct span symbol = *text, rest;
	uint64_t ignored;

	if (span_take(text, "[unknown]"))
		return (struct span){symbol.at, text->at};
	do
		span_take_name(text);
	while (text->at > symbol.at && (span_take(text, ".") || span_take(text, "$")));
	if (text->at > symbol.at && span_take(text, "+") && span_take_hex(text, &ignored) &&
	    span_take(text, "/"))
		span_take_hex(text, &ignored);
	rest = *text;
	if (span_take(&rest, " [") && span_len(span_take_name(&rest)) && span_take(&rest, "]"))
		*text = rest;
	symbol.end = text->at;
	rest = *text;
	if (span_take(&rest, " <") && span_take_hex(&rest, &ignored) && span_take(&rest, ">"))
		*text = rest;
	return symbol;
}

/* The kernel's "CPU:1 [LOST 12 EVENTS]", or trace-cmd's "CPU:1 [12 EVENTS DROPPED]". */
static bool parse_loss(struct line *line, struct span text)
{
	uint64_t cpu;

	span_take_spaces(&text);
	if (!span_take(&text, "CPU:") || !span_take_decimal(&text, MAX_CPUS - 1, &cpu) ||
	    !span_take(&text, " ["))
		return false;
	span_take(&text, "LOST ");
	line->count = 0;
	span_take_decimal(&text, INT64_MAX, &line->count);
	span_take_spaces(&text);
	line->kind = LINE_LOST;
	line->cpu = (int)cpu;
	return span_is(text, "EVENTS]") || span_is(text, "EVENTS DROPPED]");
}

static bool is_filler(struct span text)
{
	static const char *const starts[] = {
		"Dumping ftrace buffer",
		"(ftrace buffer empty)",
		"capturing trace...",
		"TRACE:",
	};

	uint64_t count;

	if (span_take(&text, "cpus=") || span_take(&text, "version = "))
		return span_take_decimal(&text, UINT64_MAX, &count) && !span_len(text);
	if (span_take(&text, "(Overruns: "))
		return span_take_decimal(&text, UINT64_MAX, &count) && span_is(text, ")");
	if (span_take(&text, "-----------------")) {
		while (span_take(&text, "-"))
			continue;
		return !span_len(text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (span_starts(text, starts[i]))
			return true;
	return !span_len(text) || span_is(text, "*/") ||
	       (span_starts(text, "CPU ") && span_ends(text, " is empty"));
}

static void reset(struct line *line)
{
	line->has = 0;
	line->usual_call = NULL;
	line->cpu = line->pid = line->depth = 0;
	line->flags = line->preempt_count = 0;
	line->instance = line->name = line->text = line->caller = (struct span){0};
}

/* In a file with several buffers, a line starts with the name of its instance. */
static bool parse_in_instance(struct line *line, struct span text)
{
	const char *colon = span_find(text, ": ");

	if (!colon || memchr(text.at, ' ', (size_t)(colon - text.at)))
		return false;
	struct span rest = {colon + 2, text.end};

	if (!parse_loss(line, rest) && !parse_graph_line(line, rest, false))
		return false;
	line->instance = (struct span){text.at, colon};
	return true;
}

/* Taken as it is, it would turn its missing numbers into text in every other switch. */
static bool is_cut_switch(const struct line *line)
{
	return line->kind == LINE_EVENT && span_is(line->name, "sched_switch") &&
	       span_starts(line->text, "prev_comm=") && !span_find(line->text, " next_pid=");
}

void line_parse(struct line *line, struct span text, bool is_graph)
{
	reset(line);
	if (parse_graph_line(line, text, is_graph))
		return;
	reset(line);
	if (span_peek(text) != '#' && parse_event_line(line, text) && !is_cut_switch(line))
		return;
	reset(line);
	span_take_spaces(&text);
	if (parse_loss(line, text))
		return;
	if (span_take(&text, "#"))
		line->kind = LINE_HEADER;
	else if (span_take(&text, "=> "))
		line->kind = LINE_FRAME;
	else if (is_filler(text))
		line->kind = LINE_BLANK;
	else if (parse_in_instance(line, text))
		return;
	else
		line->kind = LINE_UNKNOWN;
	line->text = span_trim(text);
}
