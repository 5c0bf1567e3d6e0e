#include "source/text/fields.h"

#include "source/text/line.h"

/* A number in hex from here on is taken for an address. */
#define LEAST_ADDRESS (UINT64_C(1) << 40)
#define POINTER_DIGITS 16
#define MINOR_BITS 20
#define STATE_PREEMPTED 0x100

/* Where the next NAME= starts, at the start of `text` or after a space or a bracket; or NULL. */
static const char *find_name(struct span text, bool may_start)
{
	for (const char *sign = text.at; sign < text.end; sign++) {
		const char *name = sign = memchr(sign, '=', (size_t)(text.end - sign));

		if (!sign)
			break;
		while (name > text.at && is_name_letter(name[-1]))
			name--;
		if (name < sign && !is_digit(*name) && sign - name <= MAX_NAME_LEN &&
		    (name == text.at ? may_start
				     : name[-1] == ' ' || name[-1] == '[' || name[-1] == '(' ||
					       name[-1] == ','))
			return name;
	}
	return NULL;
}

bool fields_next(struct span *text, struct named_value *field)
{
	const char *name = find_name(*text, true);

	if (!name)
		return false;
	bool is_bracketed = name > text->at && (name[-1] == '[' || name[-1] == '(');

	text->at = name;
	field->name = span_take_name(text);
	text->at++;
	struct span value = *text;
	const char *quote = span_take(&value, "\"") ? span_find(value, "\" ") : NULL;

	if (value.at > text->at && (quote || span_ends(value, "\""))) {
		field->value = (struct span){value.at, quote ?: value.end - 1};
		field->type = TEXT_STRING;
		text->at = field->value.end + 1;
		return true;
	}
	const char *next = find_name(*text, false);

	value = (struct span){text->at, next ? next - 1 : text->end};
	text->at = value.end;
	value = span_trim(value);
	if (!span_take_last(&value, " ==>") && !(next && span_take_last(&value, ",")) &&
	    is_bracketed && !span_take_last(&value, "]"))
		span_take_last(&value, ")");
	field->value = value;
	field->type = TEXT_NONE;
	return true;
}

static enum text_type type_of_hex(uint64_t number)
{
	return number >= LEAST_ADDRESS ? TEXT_ADDRESS : TEXT_SMALL;
}

/* The whole value, as digits of either case with no prefix. */
static bool read_digits(struct span value, unsigned int base, uint64_t *number)
{
	uint64_t sum = 0;

	for (const char *at = value.at; at < value.end; at++) {
		unsigned int digit = is_digit(*at)	   ? (unsigned int)(*at - '0')
				     : is_name_letter(*at) ? (unsigned int)((*at | 0x20) - 'a' + 10)
							   : base;

		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*number = sum;
	return span_len(value);
}

void fields_read_as_hex(struct named_value *field)
{
	if (read_digits(field->value, 16, &field->number)) {
		field->type = type_of_hex(field->number);
		field->base = BASE_HEX;
	}
}

static void read_number(struct named_value *field)
{
	struct span value = field->value, rest = value;
	bool has_zero = span_len(value) > 1 && *value.at == '0' && is_digit(value.at[1]);
	uint64_t *number = &field->number;

	/* %p has no "0x". A decimal of its length has no letter, and no zero in front. */
	if (span_len(value) == POINTER_DIGITS &&
	    (*value.at == '0' || !read_digits(value, 10, number)) &&
	    read_digits(value, 16, number)) {
		field->type = TEXT_ADDRESS;
		field->base = BASE_HEX;
	} else if (has_zero && span_is(field->name, "mode") && read_digits(value, 8, number) &&
		   *number <= INT64_MAX) {
		field->type = TEXT_SMALL;
	} else if (!span_take_number(&rest, number) ||
		   /* A unit may follow, as in "54322 [ns]". */
		   (span_len(rest) && !(span_starts(rest, " [") && span_ends(rest, "]"))) ||
		   /* The kernel pads a CPU's number. Any other "010" may be 8, 10 or 16. */
		   (has_zero && *number > 7 && !span_ends(field->name, "cpu"))) {
		field->type = TEXT_STRING;
	} else if (span_starts(value, "0x")) {
		field->type = type_of_hex(*number);
	} else {
		field->type = *number <= INT64_MAX ? TEXT_SMALL
			      : *value.at == '-'   ? TEXT_NEGATIVE
						   : TEXT_LARGE;
		field->base = *number > 9 && *value.at != '-' ? BASE_GUESSED : BASE_CERTAIN;
	}
}

static struct named_value *add(struct values *values, struct span name, struct span value,
			       enum text_type type)
{
	/* The last place is spare, for the fields that do not fit. */
	struct named_value *field = &values->at[values->len];

	values->len += values->len < MAX_FIELDS - 1;
	*field = (struct named_value){name, value, .type = type};
	if (!type && (span_ends(name, "comm") || span_is(name, "filename")))
		field->type = TEXT_STRING;
	else if (!type)
		read_number(field);
	return field;
}

/* The bits of a task's state, by the letters that print them. */
static void read_state(struct named_value *field, const char *letters)
{
	uint64_t state = 0;

	if (field->type != TEXT_STRING)
		return;
	for (const char *at = field->value.at; at < field->value.end; at++) {
		const char *letter = *at ? strchr(letters, *at) : NULL;

		state |= letter ? 1U << (letter - letters) : *at == '+' ? STATE_PREEMPTED : 0;
	}
	field->type = TEXT_SMALL;
	field->number = state;
}

/* "COMM:PID [PRIO]", as trace-cmd's plugin prints a task. */
static bool take_plugin_task(struct values *values, struct span *text, const char *const *names)
{
	const char *open = span_find(*text, " ["), *colon = open;

	while (colon && colon > text->at && *--colon != ':')
		continue;
	const char *close = open ? span_find((struct span){open, text->end}, "]") : NULL;

	if (!close || *colon != ':')
		return false;
	const struct span parts[] = {{text->at, colon}, {colon + 1, open}, {open + 2, close}};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		add(values, (struct span){names[i], strchr(names[i], '\0')}, parts[i], TEXT_NONE);
	text->at = close + 1;
	return true;
}

static bool parse_plugin_switch(struct values *values, struct span text)
{
	const char *arrow = span_find(text, " ==> ");
	struct span before = {text.at, arrow};

	if (!arrow ||
	    !take_plugin_task(values, &before,
			      (const char *const[]){"prev_comm", "prev_pid", "prev_prio"}))
		return false;
	read_state(add(values, SPAN("prev_state"), span_trim(before), TEXT_NONE), "SDTtZXxW");
	text.at = arrow + strlen(" ==> ");
	return take_plugin_task(values, &text,
				(const char *const[]){"next_comm", "next_pid", "next_prio"});
}

static bool parse_plugin_wakeup(struct values *values, struct span text)
{
	if (!take_plugin_task(values, &text, (const char *const[]){"comm", "pid", "prio"}))
		return false;
	if (span_take(&text, " success="))
		add(values, SPAN("success"), span_take_name(&text), TEXT_NONE);
	if (span_take(&text, " CPU:"))
		add(values, SPAN("target_cpu"), text, TEXT_NONE);
	return true;
}

/* "NR 0 (3, 7ffe, 1, 0, 0, 0)" or "NR 0 = 1". */
static bool parse_raw_syscall(struct values *values, struct span text)
{
	const char *space = span_take(&text, "NR ") ? span_find(text, " ") : NULL;

	if (!space)
		return false;
	add(values, SPAN("id"), (struct span){text.at, space}, TEXT_NONE);
	text.at = space + 1;
	if (span_take(&text, "= "))
		add(values, SPAN("ret"), text, TEXT_NONE);
	else
		add(values, SPAN("args"), text, TEXT_STRING);
	return true;
}

/* "8,0 WS 4096 () 2048 + 8 [dd]". A request's events pair by its device and sector. */
static bool parse_block(struct values *values, struct span text)
{
	const char *plus = span_find(text, " + "), *sector = plus;
	struct span rest = text;
	uint64_t major, minor;

	if (!plus || !span_take_decimal(&rest, UINT32_MAX, &major) || !span_take(&rest, ",") ||
	    !span_take_decimal(&rest, UINT32_MAX, &minor))
		return false;
	add(values, SPAN("dev"), (struct span){text.at, rest.at}, TEXT_SMALL)->number =
		major << MINOR_BITS | minor;
	while (sector > text.at && is_digit(sector[-1]))
		sector--;
	add(values, SPAN("sector"), (struct span){sector, plus}, TEXT_NONE);
	text.at = plus + strlen(" + ");
	add(values, SPAN("nr_sector"), span_take_name(&text), TEXT_NONE);
	span_take_spaces(&rest);
	add(values, SPAN("rwbs"), span_take_name(&rest), TEXT_STRING);
	return true;
}

/* "fd: 3, buf: 7ffe", in hex. A string may follow its address. */
static void parse_syscall_arguments(struct values *values, struct span text)
{
	for (;;) {
		struct span name = span_take_name(&text), value;
		uint64_t number;

		if (!span_len(name) || span_len(name) > MAX_NAME_LEN || is_digit(*name.at) ||
		    !span_take(&text, ": "))
			return;
		value = text;
		if (span_take_hex(&text, &number))
			add(values, name, (struct span){value.at, text.at}, type_of_hex(number))
				->number = number;
		text.at = span_starts(text, " \"") ? span_find(text, "\", ") ?: text.end : text.at;
		text.at = span_find(text, ", ") ?: text.end;
		span_take(&text, ", ");
	}
}

/* A probe's "(FUNCTION)", or "(CALLER <- FUNCTION)" at a return. */
static void take_probe_location(struct values *values, struct span *text)
{
	struct span rest = *text, function = {0};
	struct span first = span_take(&rest, "(") ? take_symbol(&rest) : function;

	if (span_take(&rest, " <- "))
		function = take_symbol(&rest);
	if (!span_len(first) || !span_take(&rest, ")"))
		return;
	if (span_len(function))
		add(values, SPAN("__probe_func"), function, TEXT_SYMBOL);
	add(values, span_len(function) ? SPAN("__probe_ret_ip") : SPAN("__probe_ip"), first,
	    TEXT_SYMBOL);
	*text = rest;
}

static void parse_pairs(struct values *values, const struct line *line)
{
	struct span text = line->text;
	struct named_value field;

	take_probe_location(values, &text);
	struct span lead = span_trim((struct span){text.at, find_name(text, true) ?: text.end});

	if (span_len(lead))
		add(values, SPAN("text"), lead, TEXT_STRING);
	while (fields_next(&text, &field)) {
		struct named_value *added = add(values, field.name, field.value, field.type);

		if (span_is(field.name, "prev_state") && span_is(line->name, "sched_switch"))
			read_state(added, "SDTtXZPI");
	}
}

/* The events whose text has no names. */
static bool parse_unnamed(struct values *values, const struct line *line)
{
	struct span name = line->name, text = line->text;

	if (span_is(name, "sched_switch") && !span_starts(text, "prev_comm="))
		return parse_plugin_switch(values, text);
	if (span_starts(name, "sched_wak") && !span_starts(text, "comm="))
		return parse_plugin_wakeup(values, text);
	if (span_is(name, "sys_enter") || span_is(name, "sys_exit"))
		return parse_raw_syscall(values, text);
	return span_starts(name, "block_") && parse_block(values, text);
}

void fields_parse(struct values *values, const struct line *line)
{
	struct span text = line->text;
	uint64_t number;

	values->len = 0;
	if (line->kind == LINE_SYSCALL_EXIT && span_take_number(&text, &number)) {
		add(values, SPAN("ret"), line->text, TEXT_NEGATIVE)->number = number;
	} else if (line->kind == LINE_SYSCALL_ENTER && !span_starts(text, "__syscall_nr=")) {
		parse_syscall_arguments(values, text);
	} else if (!parse_unnamed(values, line)) {
		values->len = 0;
		parse_pairs(values, line);
	}
}
