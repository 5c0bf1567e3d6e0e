#include "format/print/value_names.h"

#include "format/decoding.h"

/* What a term is made of. */
struct parts {
	const struct field *field;
	bool has_others; /* a second field, or a kernel variable */
	const struct term *table;
};

static void find_parts(struct parts *parts, const struct term *term)
{
	if (!term)
		return;
	parts->has_others |= term->kind == TERM_UNKNOWN ||
			     (term->field && parts->field && term->field != parts->field);
	parts->field = term->field ?: parts->field;
	if (!parts->table && (term->kind == TERM_SYMBOLIC || term->kind == TERM_FLAGS))
		parts->table = term;
	find_parts(parts, term->a);
	find_parts(parts, term->b);
	find_parts(parts, term->c);
}

/* Whether the table's numbers are the field's own. Flags are often masked first. */
static bool is_direct(const struct term *table)
{
	const struct term *term = table->a;

	while (term->kind == TERM_CAST ||
	       (term->kind == TERM_BIT_AND && table->kind == TERM_FLAGS &&
		term->b->kind == TERM_CONSTANT))
		term = term->a;
	return term->kind == TERM_FIELD;
}

void value_names_plan(const struct program *program, const struct format *format,
		      struct field_plan *plans)
{
	vec_each(step, &program->steps) {
		struct parts parts = {0};

		find_parts(&parts, step->value);
		if (program->failure || step->conversion.kind != 's' || !parts.table ||
		    !parts.field || parts.has_others || !is_number_size(parts.field->size) ||
		    (parts.field->kind != FIELD_NUMBER && parts.field->kind != FIELD_ADDRESS))
			continue;
		struct field_plan *plan = &plans[parts.field - format->fields];

		if (!plan->table && is_direct(parts.table)) {
			plan->table = parts.table;
			plan->name = step->value;
		}
		plan->name = plan->name ?: step->value;
	}
}

bool value_name_print(struct buf *out, const struct print_context *context,
		      const struct field *field, const struct term *name)
{
	static const struct conversion whole = {.kind = 's', .precision = -1};
	struct evaluation evaluation = {.context = context};
	size_t start = out->len;

	if (!name)
		return payload_print_decoded(out, context->payload, field);
	if (field->offset + field->size > context->payload->size)
		return false;
	term_print(out, &evaluation, name, &whole);
	/* A value that the table lacks prints in hex. */
	return !evaluation.unknown && out->len > start && !str_starts(buf_str(out) + start, "0x");
}

/* Closes the string whose text is at `start`. Names rarely need escaping, which needs a copy. */
static void close_string(struct buf *out, size_t start)
{
	for (size_t i = start; i < out->len; i++) {
		unsigned char c = (unsigned char)out->data[i];

		if (c >= ' ' && c <= '~' && c != '"' && c != '\\')
			continue;
		AUTO(mem) char *text = str_ndup(out->data + start, out->len - start);

		out->len = start - 1;
		escape_json_str(out, text);
		return;
	}
	buf_putc(out, '"');
}

void value_names_json(struct buf *out, const struct print_context *context,
		      const struct field_plan *plans)
{
	const struct format *format = context->payload->format;
	size_t start = out->len;

	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		size_t member = out->len;

		if (!field->decoding && !plans[i].name)
			continue;
		buf_puts(out, member == start ? ",\"names\":{" : ",");
		escape_json_str(out, field->name);
		buf_puts(out, ":\"");
		size_t text = out->len;

		if (value_name_print(out, context, field, plans[i].name))
			close_string(out, text);
		else
			out->len = member;
	}
	buf_fill(out, '}', out->len > start);
}
