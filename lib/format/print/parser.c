#include "format/print/parser.h"

#include <ctype.h>

#include "format/print/limits.h"

/* A longer spelling comes before its prefix. */
static const struct binary {
	const char *text;
	int precedence;
	enum term_kind kind;
} binaries[] = {
	{"||", 1, TERM_OR},	  {"&&", 2, TERM_AND},	      {"|", 3, TERM_BIT_OR},
	{"^", 4, TERM_BIT_XOR},	  {"&", 5, TERM_BIT_AND},     {"==", 6, TERM_EQ},
	{"!=", 6, TERM_NE},	  {"<<", 8, TERM_SHIFT_LEFT}, {">>", 8, TERM_SHIFT_RIGHT},
	{"<=", 7, TERM_LE},	  {">=", 7, TERM_GE},	      {"<", 7, TERM_LT},
	{">", 7, TERM_GT},	  {"+", 9, TERM_ADD},	      {"-", 9, TERM_SUBTRACT},
	{"*", 10, TERM_MULTIPLY}, {"/", 10, TERM_DIVIDE},     {"%", 10, TERM_REMAINDER},
};

struct cast {
	struct c_type type;
	bool is_known;
	bool is_bool;
	struct c_type target; /* of a pointer; a byte if nothing better is known */
	bool is_pointer;
};

void *term_keep(struct parser *parser, void *block)
{
	vec_push(&parser->store->blocks, block);
	if (++parser->store->count > PRINT_MAX_TERMS)
		scan_fail(&parser->scanner, "it has too many terms");
	return block;
}

void term_store_release(struct term_store *store)
{
	vec_each(block, &store->blocks)
		free(*block);
	vec_free(&store->blocks);
}

struct term term_constant(uint64_t value, struct c_type type)
{
	return (struct term){.kind = TERM_CONSTANT, .type = type, .number = c_convert(value, type)};
}

struct term term_fail(struct parser *parser, const char *failure)
{
	scan_fail(&parser->scanner, failure);
	return term_constant(0, C_INT);
}

static const struct term *store(struct parser *parser, const struct term *term)
{
	return term ? term_keep(parser, memcpy(mem_zalloc(sizeof(*term)), term, sizeof(*term)))
		    : NULL;
}

static bool is_constant(const struct term *term)
{
	return !term || term->kind == TERM_CONSTANT || term->kind == TERM_UNKNOWN;
}

struct term term_new(struct parser *parser, enum term_kind kind, struct c_type type,
		     const struct term *a, const struct term *b, const struct term *c)
{
	struct term term = {.kind = kind, .type = type, .a = a, .b = b, .c = c};

	if (kind >= TERM_CAST && kind <= TERM_CHOICE && is_constant(a) && is_constant(b) &&
	    is_constant(c)) {
		struct evaluation evaluation = {0};

		term = term_constant(term_number(&evaluation, &term), type);
		term.kind = evaluation.unknown ? TERM_UNKNOWN : TERM_CONSTANT;
		return term;
	}
	term.height = 1 + MAX(a->height, MAX(b ? b->height : 0, c ? c->height : 0));
	if (term.height > PRINT_MAX_DEPTH)
		return term_fail(parser, "it nests too deeply");
	term.a = store(parser, a);
	term.b = store(parser, b);
	term.c = store(parser, c);
	return term;
}

static struct term combine(struct parser *parser, enum term_kind kind, struct term a, struct term b)
{
	struct c_type type = c_type_common(a.type, b.type);

	if (kind == TERM_ADD && term_is_bytes(&a))
		return term_new(parser, TERM_OFFSET, a.type, &a, &b, NULL);
	if (kind == TERM_OR || kind == TERM_AND || (kind >= TERM_EQ && kind <= TERM_GE))
		type = C_INT;
	else if (kind == TERM_SHIFT_LEFT || kind == TERM_SHIFT_RIGHT)
		type = c_type_common(a.type, C_INT);
	return term_new(parser, kind, type, &a, &b, NULL);
}

struct term parse_field(struct parser *parser)
{
	/* Print formats refer to common_pid as ent.pid. */
	const char *prefix = scan_take(&parser->scanner, "ent.") ? "common_" : "";
	struct word word = scan_word(&parser->scanner);
	AUTO(mem) char *name = str_format("%s%.*s", prefix, (int)word.len, word.at);
	const struct field *field = format_field(parser->format, name);

	parser->is_invalid |= !field && !parser->scanner.failure;
	if (!field)
		return term_fail(parser, "it uses a field that the event lacks");
	struct term term = {
		.kind = field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS ? TERM_FIELD
										    : TERM_BYTES,
		.type = {(uint8_t)field->element_size, field->is_signed},
		.field = field,
	};
	if (field->kind == FIELD_STRINGS && scan_take(&parser->scanner, "[")) {
		struct term index = parse_expression(parser);

		scan_expect(&parser->scanner, "]");
		if (index.kind != TERM_CONSTANT ||
		    index.number >= field->size / field->element_size)
			return term_fail(parser, "it uses a string that the event lacks");
		term.number = index.number;
	}
	return term;
}

/*
 * Takes "TYPE)" if that is next. A name that is not a known type may be a typedef or a constant: it
 * is a type if an operand follows.
 */
static bool take_type(struct parser *parser, struct cast *cast)
{
	const struct machine *machine = parser->format->machine;
	struct scanner ahead = parser->scanner;
	struct word first = scan_word(&ahead);

	if (!first.len)
		return false;
	while (scan_word(&ahead).len)
		continue;
	size_t len = (size_t)(ahead.at - first.at);

	*cast = (struct cast){.is_bool = word_is(first, "bool") || word_is(first, "_Bool")};
	cast->is_known = c_type_find(first.at, len, machine, &cast->type);
	cast->target = cast->is_known ? cast->type : (struct c_type){1, false};
	while (scan_take(&ahead, "*")) {
		cast->type = c_ulong(machine);
		cast->is_known = cast->is_pointer = true;
	}
	if (!scan_take(&ahead, ")"))
		return false;
	char next = scan_peek(&ahead);
	if (!cast->is_known && !isalnum((unsigned char)next) && next != '_' && next != '(' &&
	    next != '~')
		return false;
	parser->scanner = ahead;
	return true;
}

static struct term apply_cast(struct parser *parser, const struct cast *cast, struct term term)
{
	if (cast->is_pointer && term_is_bytes(&term))
		term.type = cast->target;
	if (!cast->is_known || term.kind > TERM_CHOICE ||
	    (cast->is_pointer && term.kind == TERM_CHOICE))
		return term;
	if (cast->is_bool && !cast->is_pointer)
		return combine(parser, TERM_NE, term, term_constant(0, C_INT));
	if (cast->type.size == term.type.size && cast->type.is_signed == term.type.is_signed)
		return term;
	return term_new(parser, TERM_CAST, cast->type, &term, NULL, NULL);
}

static struct term parse_unary(struct parser *parser);

static struct term parse_sizeof(struct parser *parser)
{
	struct c_type size_type = c_ulong(parser->format->machine);
	struct cast cast;

	if (take_type(parser, &cast))
		return cast.is_known ? term_constant(cast.type.size, size_type)
				     : term_fail(parser, "it needs the size of a kernel type");
	struct term term = parse_expression(parser);

	scan_expect(&parser->scanner, ")");
	if (term.kind == TERM_UNKNOWN)
		return term;
	return term_constant(term.kind == TERM_BYTES ? term.field->size : term.type.size,
			     size_type);
}

static struct term parse_name(struct parser *parser)
{
	struct word name = scan_word(&parser->scanner);

	if (!name.len)
		return term_fail(parser, "unknown syntax");
	if (word_is(name, "REC")) {
		scan_expect(&parser->scanner, "->");
		return parse_field(parser);
	}
	if (scan_take(&parser->scanner, "("))
		return word_is(name, "sizeof") ? parse_sizeof(parser) : parse_helper(parser, name);
	if (word_is(name, "true") || word_is(name, "false") || word_is(name, "NULL"))
		return term_constant(word_is(name, "true"), C_INT);
	return (struct term){.kind = TERM_UNKNOWN, .type = C_INT};
}

static struct term parse_primary(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	char next = scan_peek(scanner);
	struct term term = {.kind = TERM_CONSTANT};
	struct cast cast;

	if (isdigit((unsigned char)next) || next == '\'') {
		term.number = scan_number(scanner, parser->format->machine, &term.type);
	} else if (next == '"') {
		struct buf text = {0};

		scan_string(scanner, &text);
		term = (struct term){.kind = TERM_LITERAL, .type = {1, false}, .number = text.len};
		term.text = term_keep(parser, buf_detach(&text));
	} else if (scan_take(scanner, "(REC)->")) {
		term = parse_field(parser);
	} else if (!scan_take(scanner, "(")) {
		term = parse_name(parser);
	} else if (take_type(parser, &cast)) {
		term = apply_cast(parser, &cast, parse_unary(parser));
	} else {
		term = parse_expression(parser);
		scan_expect(scanner, ")");
	}
	return term;
}

static struct term element_of(struct parser *parser, struct term array, struct term index)
{
	return term_new(parser, TERM_ELEMENT, array.type, &array, &index, NULL);
}

static struct term address_of(struct parser *parser, struct term term)
{
	if (term.kind == TERM_FIELD || term.kind == TERM_BYTES)
		term.kind = TERM_BYTES;
	else if (term.kind == TERM_ELEMENT)
		term.kind = TERM_OFFSET;
	else
		return term_fail(parser, "it takes an address outside the record");
	return term;
}

static struct term parse_prefixed(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	struct term zero = term_constant(0, C_INT);

	if (scan_take(scanner, "-"))
		return combine(parser, TERM_SUBTRACT, zero, parse_unary(parser));
	if (scan_take(scanner, "+"))
		return parse_unary(parser);
	if (scan_take(scanner, "!"))
		return combine(parser, TERM_EQ, zero, parse_unary(parser));
	if (scan_take(scanner, "~"))
		return combine(parser, TERM_BIT_XOR, term_constant(UINT64_MAX, C_INT),
			       parse_unary(parser));
	if (scan_take(scanner, "*"))
		return element_of(parser, parse_unary(parser), zero);
	if (scan_take(scanner, "&"))
		return address_of(parser, parse_unary(parser));
	struct term term = parse_primary(parser);

	while (scan_take(scanner, "[")) {
		term = element_of(parser, term, parse_expression(parser));
		scan_expect(scanner, "]");
	}
	return term;
}

/* All recursion in the parser goes through here, to limit its depth. */
static struct term descend(struct parser *parser, struct term (*parse)(struct parser *))
{
	if (parser->depth == PRINT_MAX_DEPTH)
		return term_fail(parser, "it nests too deeply");
	parser->depth++;
	struct term term = parse(parser);
	parser->depth--;
	return term;
}

static struct term parse_unary(struct parser *parser)
{
	return descend(parser, parse_prefixed);
}

static const struct binary *next_binary(struct scanner *scanner)
{
	char next = scan_peek(scanner);

	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++)
		if (next == *binaries[i].text && str_starts(scanner->at, binaries[i].text))
			return &binaries[i];
	return NULL;
}

static struct term parse_binary(struct parser *parser, int above)
{
	struct term term = parse_unary(parser);
	const struct binary *binary;

	while ((binary = next_binary(&parser->scanner)) && binary->precedence > above) {
		scan_expect(&parser->scanner, binary->text);
		term = combine(parser, binary->kind, term,
			       parse_binary(parser, binary->precedence));
	}
	return term;
}

struct term parse_expression(struct parser *parser)
{
	struct term condition = parse_binary(parser, 0);

	if (!scan_take(&parser->scanner, "?"))
		return condition;
	struct term yes = descend(parser, parse_expression);

	scan_expect(&parser->scanner, ":");
	struct term no = descend(parser, parse_expression);

	return term_new(parser, TERM_CHOICE, c_type_common(yes.type, no.type), &condition, &yes,
			&no);
}

const struct term *parse_argument(struct parser *parser)
{
	struct term term = parse_expression(parser);

	return store(parser, &term);
}
