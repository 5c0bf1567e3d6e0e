#include "format/print/term.h"

#include "base/escape.h"
#include "format/print/limits.h"

static const struct machine *machine_of(const struct evaluation *evaluation)
{
	return evaluation->context->payload->format->machine;
}

static uint64_t no_value(struct evaluation *evaluation)
{
	evaluation->unknown = true;
	return 0;
}

static bool compare(enum term_kind kind, uint64_t a, uint64_t b, struct c_type type)
{
	a = c_convert(a, type);
	b = c_convert(b, type);
	bool less = type.is_signed ? (int64_t)a < (int64_t)b : a < b;

	if (a == b)
		return kind == TERM_EQ || kind == TERM_LE || kind == TERM_GE;
	return kind == TERM_NE ||
	       (less ? kind == TERM_LT || kind == TERM_LE : kind == TERM_GT || kind == TERM_GE);
}

static uint64_t divide(struct evaluation *evaluation, const struct term *term, uint64_t a,
		       uint64_t b)
{
	a = c_convert(a, term->type);
	b = c_convert(b, term->type);
	if (!b)
		return no_value(evaluation);
	uint64_t quotient = a / b;

	/* INT64_MIN / -1 would raise SIGFPE. */
	if (term->type.is_signed)
		quotient = (int64_t)b == -1 ? -a : (uint64_t)((int64_t)a / (int64_t)b);
	return term->kind == TERM_DIVIDE ? quotient : a - quotient * b;
}

static uint64_t arithmetic(struct evaluation *evaluation, const struct term *term)
{
	uint64_t a = term_number(evaluation, term->a), b = term_number(evaluation, term->b);

	switch (term->kind) {
	case TERM_BIT_OR:
		return a | b;
	case TERM_BIT_XOR:
		return a ^ b;
	case TERM_BIT_AND:
		return a & b;
	case TERM_SHIFT_LEFT:
		return b < 64 ? a << b : no_value(evaluation);
	case TERM_SHIFT_RIGHT:
		if (b >= 64)
			return no_value(evaluation);
		return term->type.is_signed ? (uint64_t)((int64_t)a >> b) : a >> b;
	case TERM_ADD:
		return a + b;
	case TERM_SUBTRACT:
		return a - b;
	case TERM_MULTIPLY:
		return a * b;
	case TERM_DIVIDE:
	case TERM_REMAINDER:
		return divide(evaluation, term, a, b);
	default:
		return compare(term->kind, a, b, c_type_common(term->a->type, term->b->type));
	}
}

static uint64_t element(struct evaluation *evaluation, const struct term *term)
{
	struct bytes bytes = term_bytes(evaluation, term->a);
	uint64_t index = term_number(evaluation, term->b);

	if (index >= bytes.len / term->type.size)
		return no_value(evaluation);
	return machine_number(machine_of(evaluation), bytes.at + index * term->type.size,
			      term->type.size, term->type.is_signed);
}

/* An array is a pointer that is never NULL. */
static bool is_true(struct evaluation *evaluation, const struct term *term)
{
	return term_is_bytes(term) || term_number(evaluation, term);
}

const struct term *term_choose(struct evaluation *evaluation, const struct term *term)
{
	while (term->kind == TERM_CHOICE)
		term = is_true(evaluation, term->a) ? term->b : term->c;
	return term;
}

uint64_t term_number(struct evaluation *evaluation, const struct term *term)
{
	switch (term->kind) {
	case TERM_CONSTANT:
		return term->number;
	case TERM_FIELD:
		return payload_number(evaluation->context->payload, term->field);
	case TERM_ELEMENT:
		return element(evaluation, term);
	case TERM_LENGTH:
		return term_bytes(evaluation, term->a).len;
	case TERM_CAST:
		return c_convert(term_number(evaluation, term->a), term->type);
	case TERM_OR:
		return is_true(evaluation, term->a) || is_true(evaluation, term->b);
	case TERM_AND:
		return is_true(evaluation, term->a) && is_true(evaluation, term->b);
	case TERM_CHOICE:
		return c_convert(
			term_number(evaluation, is_true(evaluation, term->a) ? term->b : term->c),
			term->type);
	default:
		if (term->kind < TERM_BIT_OR || term->kind > TERM_REMAINDER)
			return no_value(evaluation);
		return c_convert(arithmetic(evaluation, term), term->type);
	}
}

static struct bytes field_bytes(const struct payload *payload, const struct term *term)
{
	const struct field *field = term->field;
	struct field string;
	struct bytes bytes;

	if (field->kind == FIELD_STRINGS) {
		string = field_string_at(field, (uint32_t)term->number);
		field = &string;
	}
	bytes.at = (const unsigned char *)payload_raw(payload, field, &bytes.len);
	return bytes;
}

struct bytes term_bytes(struct evaluation *evaluation, const struct term *term)
{
	term = term_choose(evaluation, term);
	if (term->kind == TERM_BYTES)
		return field_bytes(evaluation->context->payload, term);
	if (term->kind == TERM_LITERAL)
		return (struct bytes){(const unsigned char *)term->text, term->number};
	if (term->kind == TERM_OFFSET) {
		struct bytes bytes = term_bytes(evaluation, term->a);
		uint64_t skip = term_number(evaluation, term->b) * term->a->type.size;

		if (skip <= bytes.len)
			return (struct bytes){bytes.at + skip, bytes.len - skip};
	}
	return (struct bytes){(const unsigned char *)"", no_value(evaluation)};
}

static void print_flags(struct buf *out, struct evaluation *evaluation, const struct term *term)
{
	uint64_t flags = c_convert(term_number(evaluation, term->a), term->type);
	struct bytes separator = term_bytes(evaluation, term->b);
	bool first = true;

	for (size_t i = 0; flags && i < term->names->len; i++) {
		const struct name *name = &term->names->at[i];

		if (!name->value || (flags & name->value) != name->value)
			continue;
		escape_text(out, (const char *)separator.at, first ? 0 : separator.len);
		buf_puts(out, name->text);
		flags &= ~name->value;
		first = false;
	}
	if (flags) {
		escape_text(out, (const char *)separator.at, first ? 0 : separator.len);
		buf_hex(out, flags);
	}
}

static void print_symbolic(struct buf *out, struct evaluation *evaluation, const struct term *term)
{
	uint64_t value = c_convert(term_number(evaluation, term->a), term->type);

	vec_each(name, term->names) {
		if (name->value == value) {
			buf_puts(out, name->text);
			return;
		}
	}
	buf_hex(out, value);
}

static void print_hex(struct buf *out, struct evaluation *evaluation, const struct term *term)
{
	struct bytes bytes = term_bytes(evaluation, term->a);
	int32_t count = (int32_t)term_number(evaluation, term->b);

	bytes.len = MIN(bytes.len, (size_t)MAX(count, 0));
	bytes_print_hex(out, bytes, term->kind == TERM_HEX ? ' ' : '\0');
}

static void print_array(struct buf *out, struct evaluation *evaluation, const struct term *term)
{
	struct bytes bytes = term_bytes(evaluation, term->a);
	uint64_t count = term_number(evaluation, term->b), size = term_number(evaluation, term->c);

	if (!is_number_size(size)) {
		no_value(evaluation);
		return;
	}
	for (size_t i = 0; i < MIN(count, bytes.len / size); i++) {
		buf_fill(out, ' ', i > 0);
		buf_u64(out,
			machine_number(machine_of(evaluation), bytes.at + i * size, size, false));
	}
}

static void print_stack(struct buf *out, struct evaluation *evaluation, const struct term *term)
{
	const struct machine *machine = machine_of(evaluation);
	const struct conversion frame = {.extension = "S", .type = c_ulong(machine)};
	struct bytes bytes = term_bytes(evaluation, term->a);
	size_t size = frame.type.size, start = out->len;

	buf_puts(out, "STACK:");
	for (size_t at = 0; at + size <= bytes.len && out->len - start <= PRINT_MAX_OUTPUT;
	     at += size) {
		uint64_t addr = machine_number(machine, bytes.at + at, size, false);

		if (!addr)
			break;
		buf_puts(out, "\n=> ");
		pointer_print(out, &frame, evaluation->context, addr);
	}
}

static void print_constant_string(struct buf *out, struct evaluation *evaluation,
				  const struct term *term, const struct conversion *conversion)
{
	uint64_t addr = c_convert(term_number(evaluation, term), c_ulong(machine_of(evaluation)));
	const char *text = addr ? map_get(evaluation->context->strings, addr) : "(null)";

	if (text)
		conversion_text(out, conversion, text, strlen(text));
	else
		buf_printf(out, "%llx", (unsigned long long)addr);
}

void term_print(struct buf *out, struct evaluation *evaluation, const struct term *term,
		const struct conversion *conversion)
{
	struct bytes bytes;

	if (!conversion->precision)
		return;
	term = term_choose(evaluation, term);
	switch (term->kind) {
	case TERM_LITERAL:
	case TERM_BYTES:
	case TERM_OFFSET:
		bytes = term_bytes(evaluation, term);
		conversion_text(out, conversion, (const char *)bytes.at, bytes.len);
		break;
	case TERM_FLAGS:
		print_flags(out, evaluation, term);
		break;
	case TERM_SYMBOLIC:
		print_symbolic(out, evaluation, term);
		break;
	case TERM_HEX:
	case TERM_HEX_STRING:
		print_hex(out, evaluation, term);
		break;
	case TERM_ARRAY:
		print_array(out, evaluation, term);
		break;
	case TERM_BITMASK:
	case TERM_CPUMASK:
		bytes = term_bytes(evaluation, term->a);
		(term->kind == TERM_BITMASK ? bytes_print_mask : bytes_print_bit_list)(
			out, machine_of(evaluation), bytes, bytes.len * 8);
		break;
	case TERM_STACK:
		print_stack(out, evaluation, term);
		break;
	default:
		print_constant_string(out, evaluation, term, conversion);
	}
}
