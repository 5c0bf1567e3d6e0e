/* Parses calls of the kernel's helpers for print formats, such as __print_flags(). */
#include "format/print/parser.h"

#include "base/escape.h"

#define TEXT_TYPE ((struct c_type){1, false})
#define MAX_SEPARATOR 16 /* it is repeated for each flag */

static struct term parse_next(struct parser *parser)
{
	scan_expect(&parser->scanner, ",");
	return parse_expression(parser);
}

/* A field's bytes, for the helpers that take its bare name. */
static struct term parse_dynamic(struct parser *parser, enum term_kind kind)
{
	struct term field = parse_field(parser);

	if (field.kind != TERM_BYTES)
		return term_fail(parser, "it uses a number as an array");
	return kind == TERM_BYTES ? field : term_new(parser, kind, C_INT, &field, NULL, NULL);
}

/* Reads "{ VALUE, NAME }". Returns false for the entry with no name, which ends a table. */
static bool parse_entry(struct parser *parser, struct c_type type, struct names *names)
{
	struct buf text = {0};

	scan_expect(&parser->scanner, "{");
	if (scan_take(&parser->scanner, "}"))
		return false;
	struct term value = parse_expression(parser), name = parse_next(parser);

	scan_expect(&parser->scanner, "}");
	if (name.kind != TERM_LITERAL)
		return false;
	/* An enum that the kernel left as a name cannot be matched, so its value prints in hex. */
	if (value.kind == TERM_CONSTANT) {
		escape_text_str(&text, name.text);
		vec_push(names, (struct name){c_convert(value.number, type),
					      term_keep(parser, buf_detach(&text))});
	}
	return true;
}

static struct term parse_table(struct parser *parser, enum term_kind kind, struct c_type type)
{
	struct term value = parse_expression(parser);
	struct term separator = kind == TERM_FLAGS ? parse_next(parser) : term_constant(0, C_INT);
	struct names *names = term_keep(parser, mem_zalloc(sizeof(*names)));
	size_t end = SIZE_MAX;

	while (scan_take(&parser->scanner, ",") && scan_peek(&parser->scanner) != ')')
		if (!parse_entry(parser, type, names))
			end = MIN(end, names->len);
	names->len = MIN(end, names->len);
	term_keep(parser, names->at);
	if (kind == TERM_FLAGS &&
	    (separator.kind != TERM_LITERAL || separator.number > MAX_SEPARATOR))
		return term_fail(parser, "its flags have a bad separator");
	struct term term = term_new(parser, kind, type, &value, &separator, NULL);

	term.names = names;
	return term;
}

static struct term parse_long_table(struct parser *parser, enum term_kind kind)
{
	return parse_table(parser, kind, c_ulong(parser->format->machine));
}

static struct term parse_u64_table(struct parser *parser, enum term_kind kind)
{
	return parse_table(parser, kind, (struct c_type){8, false});
}

static struct term parse_counted(struct parser *parser, enum term_kind kind)
{
	struct term bytes = parse_expression(parser);
	struct term count = parse_next(parser);
	struct term size = kind == TERM_ARRAY ? parse_next(parser) : term_constant(1, C_INT);

	return term_new(parser, kind, TEXT_TYPE, &bytes, &count, &size);
}

static struct term parse_whole_array(struct parser *parser, enum term_kind kind)
{
	struct term bytes = parse_dynamic(parser, TERM_BYTES);
	struct term count = term_constant(INT32_MAX, C_INT), size = parse_next(parser);

	return term_new(parser, kind, TEXT_TYPE, &bytes, &count, &size);
}

static struct term parse_expectation(struct parser *parser, enum term_kind kind)
{
	struct term value = parse_expression(parser);

	parse_next(parser);
	return term_new(parser, kind, value.type, &value, NULL, NULL);
}

static const struct {
	const char *name;
	struct term (*parse)(struct parser *parser, enum term_kind kind);
	enum term_kind kind;
} helpers[] = {
	{"__get_str", parse_dynamic, TERM_BYTES},
	{"__get_rel_str", parse_dynamic, TERM_BYTES},
	{"__get_dynamic_array", parse_dynamic, TERM_BYTES},
	{"__get_rel_dynamic_array", parse_dynamic, TERM_BYTES},
	{"__get_sockaddr", parse_dynamic, TERM_BYTES},
	{"__get_rel_sockaddr", parse_dynamic, TERM_BYTES},
	{"__get_dynamic_array_len", parse_dynamic, TERM_LENGTH},
	{"__get_rel_dynamic_array_len", parse_dynamic, TERM_LENGTH},
	{"__get_bitmask", parse_dynamic, TERM_BITMASK},
	{"__get_rel_bitmask", parse_dynamic, TERM_BITMASK},
	{"__get_cpumask", parse_dynamic, TERM_CPUMASK},
	{"__get_rel_cpumask", parse_dynamic, TERM_CPUMASK},
	{"__get_stacktrace", parse_dynamic, TERM_STACK},
	{"__print_flags", parse_long_table, TERM_FLAGS},
	{"__print_flags_u64", parse_u64_table, TERM_FLAGS},
	{"__print_symbolic", parse_long_table, TERM_SYMBOLIC},
	{"__print_symbolic_u64", parse_u64_table, TERM_SYMBOLIC},
	{"__print_hex", parse_counted, TERM_HEX},
	{"__print_hex_str", parse_counted, TERM_HEX_STRING},
	{"__print_array", parse_counted, TERM_ARRAY},
	{"__print_dynamic_array", parse_whole_array, TERM_ARRAY},
	{"__builtin_expect", parse_expectation, TERM_CAST},
};

struct term parse_helper(struct parser *parser, struct word name)
{
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++) {
		if (word_is(name, helpers[i].name)) {
			struct term term = helpers[i].parse(parser, helpers[i].kind);

			scan_expect(&parser->scanner, ")");
			return term;
		}
	}
	return term_fail(parser, "it calls a kernel function");
}
