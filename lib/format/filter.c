#include "format/filter.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/suggest.h"
#include "format/decoding.h"
#include "format/enum_names.h"
#include "format/filter_name.h"
#include "format/filter_number.h"

#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SPACES " \t\r\n"
#define MAX_NUMBER_LENGTH 23 /* the kernel's buffer */
#define CONTEXT 30	     /* bytes shown on each side of an error */

/* The kernel's field classes. A field's class decides what it can be compared with. */
enum field_class {
	CLASS_NUMBER,
	CLASS_STRING,
	CLASS_CPUMASK,
	CLASS_OTHER,
};

static const struct {
	const char *name;
	enum expr_subject subject;
} generic_fields[] = {
	{"cpu", EXPR_CPU},   {"CPU", EXPR_CPU},	  {"common_cpu", EXPR_CPU},
	{"comm", EXPR_COMM}, {"COMM", EXPR_COMM},
};

/* A longer spelling comes before its prefix. */
static const struct {
	const char *text;
	enum expr_op op;
} comparisons[] = {
	{"==", EXPR_EQ}, {"!=", EXPR_NE}, {"<=", EXPR_LE},  {"<", EXPR_LT},
	{">=", EXPR_GE}, {">", EXPR_GT},  {"&", EXPR_BITS}, {"~", EXPR_GLOB},
};

#define EQUALITY (1U << EXPR_EQ | 1U << EXPR_NE)

static const struct {
	unsigned int ops;
	const char *rule;
} allowed[] = {
	[EXPR_NUMBER] = {~(1U << EXPR_GLOB), "a number takes ==, !=, <, <=, >, >= or &"},
	[EXPR_STRING] = {EQUALITY | 1U << EXPR_GLOB, "a string takes ==, != or ~"},
	[EXPR_USER_STRING] = {EQUALITY | 1U << EXPR_GLOB, "a string takes ==, != or ~"},
	[EXPR_FUNCTION] = {EQUALITY, ".function takes == or !="},
	[EXPR_CPUS] = {EQUALITY | 1U << EXPR_BITS, "CPUS{} takes ==, != or &"},
};

struct parser {
	const char *text;
	const char *at;
	const struct format *format;
	struct operands *operands; /* in place of a format */
	struct error *err;
	int depth;
	enum notation notation; /* of the last number */
	bool is_named;		/* the last number was written as a name */
	bool keeps_equalities;	/* see parse_text() */
	struct buf rewritten;	/* the text up to `copied`, as the kernel gets it */
	const char *copied;
};

static void add_context(struct buf *out, const char *from, const char *to)
{
	for (const char *end; from < to; from = end + 1) {
		end = MIN(from + strcspn(from, "\t\r\n"), to);
		escape_text(out, from, (size_t)(end - from));
		buf_fill(out, ' ', end < to);
	}
}

/* Fails with the cause, and a hint that points at the position of the error. */
PRINTF(2, 3) static int fail(const struct parser *parser, const char *format, ...)
{
	AUTO(buf) struct buf cause = {0};
	AUTO(buf) struct buf line = {0};
	ptrdiff_t place = parser->at - parser->text;
	int columns = 0;
	va_list args;

	va_start(args, format);
	buf_vprintf(&cause, format, args);
	va_end(args);
	buf_puts(&line, place > CONTEXT ? "..." : "");
	add_context(&line, parser->at - MIN(place, CONTEXT), parser->at);
	for (size_t i = 0; i < line.len; i++)
		columns += (line.data[i] & 0xc0) != 0x80;
	add_context(&line, parser->at, parser->at + strnlen(parser->at, CONTEXT));
	buf_puts(&line, strlen(parser->at) > CONTEXT ? "..." : "");
	error_fill(parser->err, EINVAL, STATUS_USAGE, "bad filter at column %td: %s", place + 1,
		   buf_str(&cause));
	return error_hint(parser->err, "%s\n%*s^", buf_str(&line), columns, "");
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
}

static bool take_here(struct parser *parser, const char *token)
{
	if (!str_starts(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static bool take(struct parser *parser, const char *token)
{
	skip_spaces(parser);
	return take_here(parser, token);
}

static int unknown_field(const struct parser *parser, const char *name)
{
	const struct format *format = parser->format;
	struct suggest suggest = {.typed = name};
	AUTO(buf) struct buf names = {0};

	error_fill(parser->err, ENOENT, STATUS_FAILURE, "bad filter: %s:%s has no field '%s'",
		   format->system, format->name, name);
	for (size_t i = 0; i < format->field_count; i++) {
		suggest_offer(&suggest, format->fields[i].name);
		if (i >= format->common_count)
			buf_printf(&names, "%s, ", format->fields[i].name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(generic_fields); i++)
		suggest_offer(&suggest, generic_fields[i].name);
	if (suggest_hint(&suggest, parser->err))
		return -1;
	return error_hint(parser->err, "its fields are %scommon_pid, CPU and COMM",
			  buf_str(&names));
}

static int parse_subject(struct parser *parser, struct expr *expr)
{
	size_t len = strspn(parser->at, NAME_CHARS);
	AUTO(mem) char *name = str_ndup(parser->at, len);

	if (!len || isdigit((unsigned char)*name))
		return fail(parser, "expected a field's name");
	parser->at += len;
	expr->field = format_field(parser->format, name);
	if (expr->field)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(generic_fields); i++) {
		if (str_eq(name, generic_fields[i].name)) {
			expr->subject = generic_fields[i].subject;
			return 0;
		}
	}
	return unknown_field(parser, name);
}

static enum field_class class_of(const struct expr *expr)
{
	if (!expr->field)
		return expr->subject == EXPR_COMM ? CLASS_STRING : CLASS_NUMBER;
	const char *type = expr->field->type;

	if (expr->field->kind == FIELD_CPUMASK)
		return CLASS_CPUMASK;
	if ((strchr(type, '[') && strstr(type, "char")) || str_eq(type, "char *") ||
	    str_eq(type, "const char *"))
		return CLASS_STRING;
	return is_number_size(expr->field->size) ? CLASS_NUMBER : CLASS_OTHER;
}

static int parse_operator(struct parser *parser, struct expr *expr)
{
	if (!str_starts(parser->at, "&&")) {
		for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
			if (take_here(parser, comparisons[i].text)) {
				expr->op = comparisons[i].op;
				return 0;
			}
		}
	}
	return fail(parser, "expected ==, !=, <, <=, >, >=, & or ~");
}

static int parse_string(struct parser *parser, struct expr *expr)
{
	const char *start = parser->at + 1;
	const char *end = *parser->at ? strchr(start, *parser->at) : NULL;

	if (*parser->at != '"' && *parser->at != '\'') {
		fail(parser, "this field is a string, so its value needs quotes");
		return error_hint(parser->err, "quote the whole filter for the shell too, as in "
					       "'comm == \"bash\"'");
	}
	if (!end)
		return fail(parser, "this quote is never closed");
	if (end - start > EXPR_MAX_STRING)
		return fail(parser, "a string can have at most %d bytes", EXPR_MAX_STRING);
	expr->text = str_ndup(start, (size_t)(end - start));
	if (strpbrk(expr->text, "\t\r\n"))
		return fail(parser, "a string cannot hold a tab or a line break");
	parser->at = end + 1;
	return 0;
}

static int parse_number(struct parser *parser, struct expr *expr)
{
	bool is_signed = !expr->field || expr->field->is_signed, negative = *parser->at == '-';
	const char *digits = parser->at + negative;
	char *end;

	expr->is_negative = negative;
	is_signed &= !parser->operands || negative;
	if (!isdigit((unsigned char)*digits))
		return fail(parser, "expected a number");
	if (negative && !is_signed && expr->field && expr->field->decoding != DECODE_SIGNED_BITS &&
	    !field_printed_type(parser->format, expr->field).is_signed)
		return fail(parser, "this field is unsigned, so write a negative value in hex");
	errno = 0;
	expr->number = strtoull(digits, &end, 0);
	/* Newer C libraries also read 0b101, which the kernel does not. */
	if (isalnum((unsigned char)*end) || tolower((unsigned char)digits[1]) == 'b')
		return fail(parser, "expected a decimal, 0x hex or 0 octal number");
	if (errno || end - parser->at > MAX_NUMBER_LENGTH ||
	    ((is_signed || negative) && expr->number > (uint64_t)INT64_MAX + negative))
		return fail(parser, "this number is too large");
	expr->number = negative ? -expr->number : expr->number;
	parser->notation = negative && expr->number		      ? NOTATION_NEGATIVE
			   : tolower((unsigned char)digits[1]) == 'x' ? NOTATION_HEX
								      : NOTATION_PLAIN;
	/* The kernel refuses a minus sign for an unsigned field, even before 0. */
	if (negative && !expr->number && !is_signed)
		return fail(parser, "write 0 without a sign");
	parser->at = end;
	return 0;
}

static int parse_name(struct parser *parser, struct expr *expr)
{
	bool is_quoted = *parser->at == '"' || *parser->at == '\'';
	const char *start = parser->at;
	size_t len = value_name_length(start);
	struct error cause;

	if (is_quoted && parse_string(parser, expr) < 0)
		return -1;
	expr->text = expr->text ?: str_ndup(start, len);
	parser->at += len;
	/* An operand's names are known only once it has a probe; see operands_bind(). */
	if (parser->operands || value_bind_name(expr, parser->format, expr->field,
						expr->field->name, expr->text, &cause) == 0)
		return 0;
	parser->at = start;
	fail(parser, "%s", cause.message);
	return *cause.hint ? error_hint(parser->err, "%s", cause.hint) : -1;
}

static bool starts_name(const struct parser *parser, const struct expr *expr)
{
	char first = *parser->at;

	if (parser->operands)
		return isupper((unsigned char)first) || first == '_';
	return expr->field && field_has_names(parser->format, expr->field) &&
	       (value_name_length(parser->at) || first == '"' || first == '\'');
}

/* A number, or something that stands for one. */
static int parse_numeric(struct parser *parser, struct expr *expr)
{
	size_t len = 0;

	parser->is_named = true;
	if (starts_name(parser, expr)) {
		int result = parse_name(parser, expr);

		parser->notation = expr->is_negative		      ? NOTATION_NEGATIVE
				   : expr->field && expr->field->bits ? NOTATION_PLAIN
								      : NOTATION_HEX;
		return result;
	}
	if (str_starts(parser->at, "-E") && (parser->operands || expr->field)) {
		if (!(len = value_read_errno(expr, parser->at)))
			return fail(parser, "no error has that name");
		parser->notation = NOTATION_NEGATIVE;
	} else if (parser->operands || (expr->field && field_is_big_endian(expr->field))) {
		len = value_read_ipv4(expr, parser->at);
		expr->text = len ? str_ndup(parser->at, len) : NULL;
		parser->notation = NOTATION_PLAIN;
	}
	parser->at += len;
	parser->is_named = len;
	return len ? 0 : parse_number(parser, expr);
}

static int parse_function(struct parser *parser, struct expr *expr)
{
	size_t len = strspn(parser->at, NAME_CHARS ".");

	if (!expr->field || expr->field->size != parser->format->machine->long_size)
		return fail(parser, ".function needs a field that holds an address");
	if (!len)
		return fail(parser, "expected a function's name, without quotes");
	expr->text = str_ndup(parser->at, len);
	parser->at += len;
	/* The kernel takes everything up to a space as the name. */
	if (!isdigit((unsigned char)*expr->text) && !strchr(SPACES, *parser->at))
		return fail(parser, "a function's name must be followed by a space");
	return 0;
}

/* A CPU's number, or N for the last one, which only the kernel knows. */
static bool take_cpu(struct parser *parser, unsigned long *cpu)
{
	char *end;

	*cpu = EXPR_LAST_CPU;
	if (take_here(parser, "N"))
		return true;
	if (!isdigit((unsigned char)*parser->at))
		return false;
	*cpu = strtoul(parser->at, &end, 10);
	parser->at = end;
	return true;
}

/* "3", "0-7", "all", or a range with the CPUs used of each group, such as "0-15:2/4". */
static bool take_cpu_range(struct parser *parser, struct cpu_range *range)
{
	*range = (struct cpu_range){.last = EXPR_LAST_CPU, .used = 1, .group = 1};
	if (!take_here(parser, "all")) {
		if (!take_cpu(parser, &range->first))
			return false;
		range->last = range->first;
		if (!take_here(parser, "-"))
			return true;
		if (!take_cpu(parser, &range->last) ||
		    (range->first > range->last && range->first != EXPR_LAST_CPU))
			return false;
	}
	return !take_here(parser, ":") ||
	       (take_cpu(parser, &range->used) && take_here(parser, "/") &&
		take_cpu(parser, &range->group) && range->group &&
		(range->used <= range->group || range->used == EXPR_LAST_CPU));
}

static int parse_cpus(struct parser *parser, struct expr *expr)
{
	if (!take_here(parser, "CPUS{"))
		return fail(parser, "expected a list of CPUs, such as CPUS{0-3,8}");
	const char *start = parser->at;
	do {
		parser->at += strspn(parser->at, SPACES ",");
		vec_push(&expr->cpus, (struct cpu_range){0});
		if (!take_cpu_range(parser, vec_last(&expr->cpus)) ||
		    !strchr(SPACES ",}", *parser->at))
			return fail(parser, "expected a list of CPUs, such as CPUS{0-3,8}");
		parser->at += strspn(parser->at, SPACES ",");
	} while (*parser->at != '}');
	expr->text = str_ndup(start, (size_t)(parser->at++ - start));
	return 0;
}

static int parse_value(struct parser *parser, struct expr *expr)
{
	switch (expr->value) {
	case EXPR_NUMBER:
		return parse_numeric(parser, expr);
	case EXPR_FUNCTION:
		return parse_function(parser, expr);
	case EXPR_CPUS:
		return parse_cpus(parser, expr);
	default:
		return parse_string(parser, expr);
	}
}

static int parse_comparison(struct parser *parser, struct expr *expr)
{
	if (parse_subject(parser, expr) < 0)
		return -1;
	enum field_class class = class_of(expr);
	/* The kernel accepts a number here, and then never looks at the field. */
	if (class == CLASS_OTHER && expr->field->decoding)
		return fail(parser, "the kernel cannot compare an IPv6 or MAC address");
	if (class == CLASS_OTHER)
		return fail(parser, "the kernel cannot compare a field of type %s",
			    expr->field->type);
	bool user = take_here(parser, ".ustring"), function = take_here(parser, ".function");

	skip_spaces(parser);
	const char *op_at = parser->at;
	if (parse_operator(parser, expr) < 0)
		return -1;
	skip_spaces(parser);
	if (function)
		expr->value = EXPR_FUNCTION;
	else if (class == CLASS_STRING)
		expr->value = user ? EXPR_USER_STRING : EXPR_STRING;
	else if (str_starts(parser->at, "CPUS"))
		expr->value = EXPR_CPUS;
	if (allowed[expr->value].ops & 1U << expr->op)
		return parse_value(parser, expr);
	parser->at = op_at;
	return fail(parser, "%s", allowed[expr->value].rule);
}

/* Whether the ')' at `end` closes a type's name. */
static bool is_cast_end(const char *text, const char *end)
{
	while (end > text && strchr(NAME_CHARS SPACES "*", end[-1]))
		end--;
	return end > text && end[-1] == '(' && (end - 1 == text || strchr("() ", end[-2]));
}

size_t operand_length(const char *text)
{
	const char *at = text;

	for (int depth = 0; *at && !strchr("=!<>&~|,\"'", *at); at++) {
		const char *next = at + strspn(at, SPACES);
		/* A cast may be followed by a space. */
		bool follows_cast = next > at && *text == '(' && at[-1] == ')' && *next &&
				    strchr(NAME_CHARS "$@%(", *next) && is_cast_end(text, at - 1);

		if (!depth && (*at == ')' || (next > at && !follows_cast)))
			break;
		depth += (*at == '(') - (*at == ')');
		at = follows_cast ? next - 1 : at + str_starts(at, "->");
	}
	return (size_t)(at - text);
}

/* Whether a '(' starts an operand, such as a cast, and not a group of comparisons. */
static bool starts_operand(const char *text)
{
	size_t len = operand_length(text);
	const char *next = text + len + strspn(text + len, SPACES);
	int depth = 0;

	for (size_t i = 0; i < len; i++)
		depth += (text[i] == '(') - (text[i] == ')');
	return !depth && *next && strchr("=!<>&~", *next) && !str_starts(next, "&&");
}

/* An operand's value has no type yet, so the right side says which it is to have. */
static int parse_operand_comparison(struct parser *parser, struct expr *expr)
{
	struct operands *operands = parser->operands;
	AUTO(mem) char *text = str_ndup(parser->at, operand_length(parser->at));
	size_t known = operands->texts.len;

	if (!*text || isdigit((unsigned char)*text))
		return fail(parser, "expected an argument, such as count, file->f_mode or $retval");
	while (expr->operand < known && !str_eq(operands->texts.at[expr->operand], text))
		expr->operand++;
	if (expr->operand == MAX_OPERANDS || operands->count == MAX_COMPARISONS)
		return fail(parser, "it has over %d arguments or %d comparisons", MAX_OPERANDS,
			    MAX_COMPARISONS);
	expr->subject = EXPR_OPERAND;
	operands->comparisons[expr->comparison = operands->count++] = expr;
	parser->at += strlen(text);
	skip_spaces(parser);
	if (parse_operator(parser, expr) < 0)
		return -1;
	skip_spaces(parser);
	bool is_text = *parser->at == '"' || *parser->at == '\'';

	if (expr->operand == known) {
		strings_add(&operands->texts, text);
		operands->is_text[known] = is_text;
	}
	expr->value = is_text ? EXPR_STRING : EXPR_NUMBER;
	if (!is_text && (expr->op == EXPR_GLOB || islower((unsigned char)*parser->at)))
		return fail(parser, "expected a number, -ERRNO, or a string in quotes");
	if (operands->is_text[expr->operand] != is_text)
		return fail(parser, "%s cannot be both a number and a string", text);
	if (!(allowed[expr->value].ops & 1U << expr->op))
		return fail(parser, "%s", allowed[expr->value].rule);
	return parse_value(parser, expr);
}

static int parse_list(struct parser *parser, enum expr_op op, struct expr **result);

/* The kernel's name for a record's CPU, which any field of that name would hide. */
static const char *name_of_cpu(const struct format *format)
{
	return !format_field(format, "CPU") ? "CPU" : !format_field(format, "cpu") ? "cpu" : NULL;
}

/* Replaces the comparison that starts at `start`, if the kernel would get it wrong. */
static int rewrite_comparison(struct parser *parser, const char *start, struct expr **result)
{
	const struct expr *expr = *result;

	if (expr->value != EXPR_NUMBER || class_of(expr) != CLASS_NUMBER || !expr->field)
		return 0;
	bool is_cpu = field_holds_cpu(expr->field) && name_of_cpu(parser->format);

	if (!is_cpu && parser->keeps_equalities && parser->notation == NOTATION_PLAIN &&
	    !expr->field->decoding && EQUALITY & 1U << expr->op)
		return 0;
	const char *rest = start + strlen(expr->field->name);
	AUTO(mem)
	char *text = is_cpu ? str_format("%s%.*s", name_of_cpu(parser->format),
					 (int)(parser->at - rest), rest)
		     : parser->is_named
			     ? comparison_spell(expr, parser->format, parser->notation)
			     : comparison_rewrite(expr, parser->format, parser->notation);

	if (!text)
		return 0;
	struct parser inner = {
		.text = text, .at = text, .format = parser->format, .err = parser->err};

	buf_add(&parser->rewritten, parser->copied, (size_t)(start - parser->copied));
	buf_puts(&parser->rewritten, text);
	parser->copied = parser->at;
	expr_free(*result);
	*result = NULL;
	return parse_list(&inner, EXPR_OR, result);
}

/* The caller frees `result` even on failure. The same holds for parse_list(). */
static int parse_operand(struct parser *parser, struct expr **result)
{
	skip_spaces(parser);
	const char *start = parser->at;

	if (*start != '!' && (*start != '(' || (parser->operands && starts_operand(start)))) {
		*result = mem_zalloc(sizeof(**result));
		if (parser->operands)
			return parse_operand_comparison(parser, *result);
		return parse_comparison(parser, *result) < 0
			       ? -1
			       : rewrite_comparison(parser, start, result);
	}
	if (++parser->depth > EXPR_MAX_DEPTH)
		return fail(parser, "it nests more than %d deep", EXPR_MAX_DEPTH);
	if (*parser->at++ == '!') {
		*result = mem_zalloc(sizeof(**result));
		(*result)->op = EXPR_NOT;
		if (parse_operand(parser, &(*result)->operands) < 0)
			return -1;
	} else if (parse_list(parser, EXPR_OR, result) < 0) {
		return -1;
	} else if (!take(parser, ")")) {
		if (*parser->at)
			return fail(parser, "expected &&, || or )");
		parser->at = start;
		return fail(parser, "this parenthesis is never closed");
	}
	parser->depth--;
	return 0;
}

static int parse_list(struct parser *parser, enum expr_op op, struct expr **result)
{
	struct expr **tail = result;

	for (;;) {
		if ((op == EXPR_OR ? parse_list(parser, EXPR_AND, tail)
				   : parse_operand(parser, tail)) < 0)
			return -1;
		if (!take(parser, op == EXPR_OR ? "||" : "&&"))
			return 0;
		if (tail == result) {
			struct expr *list = mem_zalloc(sizeof(*list));

			list->op = op;
			list->operands = *result;
			*result = list;
			tail = &list->operands;
		}
		tail = &(*tail)->next;
	}
}

static int parse_all(struct parser *parser, struct expr **result)
{
	for (; *parser->at; parser->at++)
		if (iscntrl((unsigned char)*parser->at) && !strchr(SPACES, *parser->at))
			return fail(parser, "this is a control character");
	parser->at = parser->text;
	skip_spaces(parser);
	size_t len = strlen(parser->at);
	while (len && strchr(SPACES, parser->at[len - 1]))
		len--;
	if (!len)
		return error_usage(parser->err, "bad filter: it is empty");
	if (len > EXPR_MAX_LENGTH)
		return error_usage(parser->err, "bad filter: it is over %d bytes long",
				   EXPR_MAX_LENGTH);
	if (parse_list(parser, EXPR_OR, result) < 0)
		return -1;
	if (*parser->at == ')')
		return fail(parser, "this parenthesis was never opened");
	return *parser->at ? fail(parser, "expected && or ||") : 0;
}

/*
 * Also returns the line for the kernel. If rewriting makes it too long, equalities with positive
 * numbers are left as typed. They then miss only a register that has garbage in its upper half.
 */
static struct expr *parse_text(const char *text, const struct format *format, bool keeps_equalities,
			       char **line, struct error *err)
{
	struct parser parser = {.text = text,
				.at = text,
				.copied = text,
				.format = format,
				.err = err,
				.keeps_equalities = keeps_equalities};
	struct expr *expr = NULL;
	int result = parse_all(&parser, &expr);

	buf_puts(&parser.rewritten, parser.copied);
	AUTO(mem) char *whole = buf_detach(&parser.rewritten);

	for (char *space = whole; (space = strpbrk(space, "\t\r\n"));)
		*space = ' ';
	if (result == 0 && strlen(str_trim(whole)) <= EXPR_MAX_LENGTH) {
		*line = str_dup(str_trim(whole));
		return expr;
	}
	expr_free(expr);
	if (result < 0)
		return NULL;
	if (!keeps_equalities)
		return parse_text(text, format, true, line, err);
	error_fill(err, EINVAL, STATUS_USAGE,
		   "bad filter: it is over %d bytes long in the form that the kernel needs",
		   EXPR_MAX_LENGTH);
	error_add_hint(err,
		       "use fewer comparisons, or hex numbers, which are passed on as they are");
	return NULL;
}

struct expr *expr_parse(const char *text, const struct format *format, struct error *err)
{
	AUTO(mem) char *line = NULL;

	return parse_text(text, format, false, &line, err);
}

struct expr *expr_parse_operands(const char *text, struct operands *operands, struct error *err)
{
	struct parser parser = {.text = text, .at = text, .operands = operands, .err = err};
	struct expr *expr = NULL;

	if (parse_all(&parser, &expr) == 0)
		return expr;
	expr_free(expr);
	return NULL;
}

void operands_release(struct operands *operands)
{
	strings_release(&operands->texts);
}

void expr_free(struct expr *expr)
{
	for (struct expr *next; expr; expr = next) {
		next = expr->next;
		expr_free(expr->operands);
		free(expr->text);
		vec_free(&expr->cpus);
		free(expr);
	}
}

char *expr_check(const char *text, const struct format *format, struct error *err)
{
	char *line = NULL;

	expr_free(parse_text(text, format, false, &line, err));
	return line;
}
