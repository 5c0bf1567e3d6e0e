#include "format/print/fields.h"

#include "format/print/limits.h"

static const char *const code_addresses[] = {
	"ip", "parent_ip", "func", "retaddr", "__probe_ip", "__probe_func", "__probe_ret_ip",
};

static bool is_code_address(const struct format *format, const struct field *field)
{
	if (field->size != format->machine->long_size)
		return false;
	/* A probe's other fields are named by its user, and may be anything. */
	if (!str_starts(field->name, "__probe_") &&
	    (format_field(format, "__probe_ip") || format_field(format, "__probe_func")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(code_addresses); i++)
		if (str_eq(field->name, code_addresses[i]))
			return true;
	return false;
}

/* A probe's format declares a pointer as a u64 that prints in hex. */
static bool is_hex_word(const struct format *format, const struct field *field)
{
	AUTO(mem) char *printed = str_format(" %s=0x%%Lx", field->name);

	return str_eq(field->type, "u64") && strstr(format->text, printed);
}

bool format_names_code(const struct format *format)
{
	for (size_t i = format->common_count; i < format->field_count; i++)
		if (is_code_address(format, &format->fields[i]))
			return true;
	/* %ps, %pS, %pf, %pF or %pB, with an optional width. */
	for (const char *at = format->text; (at = strchr(at, '%'));) {
		at += 1 + strspn(at + 1, "-+#0123456789.*");
		if (at[0] == 'p' && at[1] && strchr("sSfFB", at[1]))
			return true;
	}
	return false;
}

struct field_plan *fields_plan(const struct format *format)
{
	struct field_plan *plans = mem_zalloc(format->field_count * sizeof(*plans));

	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		struct c_type declared;

		if (field->kind != FIELD_NUMBER && field->kind != FIELD_ADDRESS)
			continue;
		plans[i].type = (struct c_type){(uint8_t)field->size, field->is_signed};
		/* An argument is stored as a whole register, and declared unsigned. */
		if (str_eq(format->system, "syscalls") &&
		    c_type_find(field->type, strlen(field->type), format->machine, &declared) &&
		    declared.size <= field->size)
			plans[i].type = declared;
		if (is_code_address(format, field))
			plans[i].use = USE_FUNCTION;
		else if (field->kind == FIELD_ADDRESS || is_hex_word(format, field))
			plans[i].use = USE_POINTER;
	}
	return plans;
}

struct writer {
	struct buf *out;
	const struct print_context *context;
	bool json;
};

static struct datum text_datum(const char *text, size_t len)
{
	return (struct datum){DATUM_TEXT, .text = text, strnlen(text, len)};
}

static void write_text(const struct writer *writer, const char *text, size_t len)
{
	datum_print(writer->out, text_datum(text, len), writer->json);
}

static inline struct datum number_datum(const struct print_context *context, uint64_t value,
					bool is_signed, enum field_use use)
{
	const char *name = NULL;
	uint64_t offset;

	if (use == USE_FUNCTION)
		name = context_symbol(context, value, &offset);
	else if (use == USE_CONSTANT_STRING)
		name = map_get(context->strings, value);
	if (name)
		return text_datum(name, strlen(name));
	if (use == USE_POINTER || use == USE_FUNCTION || use == USE_CONSTANT_STRING)
		return NUMBER_DATUM(DATUM_ADDRESS, value);
	return NUMBER_DATUM(is_signed ? DATUM_SIGNED : DATUM_UNSIGNED, value);
}

static void write_comma(const struct writer *writer, size_t list_start)
{
	buf_fill(writer->out, ',', writer->out->len > list_start);
}

static void write_array(const struct writer *writer, const struct field *field, enum field_use use)
{
	const struct payload *payload = writer->context->payload;
	size_t len, size = field->element_size;
	const char *bytes = payload_raw(payload, field, &len);
	bool is_signed = field->is_signed && field->kind == FIELD_ARRAY && use == USE_PLAIN;

	buf_putc(writer->out, '[');
	size_t start = writer->out->len;
	for (size_t at = 0; size && at + size <= len; at += size) {
		uint64_t value =
			machine_number(payload->format->machine, bytes + at, size, is_signed);

		if (field->kind == FIELD_CPUMASK) {
			for (; value; value &= value - 1) {
				write_comma(writer, start);
				buf_u64(writer->out, at * 8 + (size_t)__builtin_ctzll(value));
			}
			continue;
		}
		write_comma(writer, start);
		if (field->kind == FIELD_STRINGS) {
			struct field string = field_string_at(field, (uint32_t)(at / size));
			size_t text_len;
			const char *text = payload_raw(payload, &string, &text_len);

			write_text(writer, text, text_len);
		} else {
			datum_print(writer->out,
				    number_datum(writer->context, value, is_signed, use),
				    writer->json);
		}
		if (writer->out->len - start > PRINT_MAX_OUTPUT)
			break;
	}
	buf_putc(writer->out, ']');
}

FOLDED struct datum field_datum(const struct print_context *context, const struct field *field,
				const struct field_plan *plan)
{
	const struct payload *payload = context->payload;
	size_t len;

	if (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS) {
		struct c_type type = plan->type;

		type.is_signed &= plan->use == USE_PLAIN;
		if (field->offset + field->size > payload->size)
			return (struct datum){.kind = DATUM_NULL};
		return number_datum(context, c_convert(payload_number(payload, field), type),
				    type.is_signed, plan->use);
	}
	if (plan->use != USE_TEXT && (field->kind != FIELD_STRING || plan->use == USE_BINARY))
		return (struct datum){.kind = DATUM_NESTED};
	const char *text = payload_raw(payload, field, &len);

	return text_datum(text, len);
}

static void write_fields(const struct writer *writer, const struct field_plan *plans)
{
	const struct format *format = writer->context->payload->format;
	size_t start = writer->out->len;

	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];

		if (writer->out->len - start > PRINT_MAX_OUTPUT)
			break;
		buf_fill(writer->out, writer->json ? ',' : ' ', i > format->common_count);
		write_text(writer, field->name, strlen(field->name));
		buf_putc(writer->out, writer->json ? ':' : '=');
		struct datum datum = field_datum(writer->context, field, &plans[i]);

		if (datum.kind == DATUM_NESTED)
			write_array(writer, field, plans[i].use);
		else if (datum.kind == DATUM_NULL && !writer->json)
			buf_puts(writer->out, PRINT_UNKNOWN);
		else
			datum_print(writer->out, datum, writer->json);
	}
}

void fields_list(struct object *object, const struct print_context *context,
		 const struct field_plan *plans)
{
	const struct format *format = context->payload->format;

	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		struct datum datum = field_datum(context, field, &plans[i]);

		if (datum.kind != DATUM_NESTED)
			object_add(object, field->name, datum);
		else if (object_nest(object, field->name) && object->out->len <= PRINT_MAX_OUTPUT)
			write_array(&(struct writer){object->out, context, true}, field,
				    plans[i].use);
		else if (!object->skips_nested)
			buf_puts(object->out, "null,");
	}
}

struct datum fields_datum(const struct print_context *context, const struct field *field,
			  const struct field_plan *plan, struct buf *scratch)
{
	struct datum datum = field_datum(context, field, plan);

	if (datum.kind != DATUM_NESTED)
		return datum;
	scratch->len = 0;
	write_array(&(struct writer){scratch, context, false}, field, plan->use);
	return (struct datum){DATUM_WORD, .text = scratch->data, scratch->len};
}

void fields_print(struct buf *out, const struct print_context *context,
		  const struct field_plan *plans)
{
	write_fields(&(struct writer){out, context, false}, plans);
}

void fields_json(struct buf *out, const struct print_context *context,
		 const struct field_plan *plans)
{
	buf_putc(out, '{');
	write_fields(&(struct writer){out, context, true}, plans);
	buf_putc(out, '}');
}
