#include "format/print/fields.h"

#include "base/escape.h"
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

static void write_text(const struct writer *writer, const char *text, size_t len)
{
	(writer->json ? escape_json : escape_text)(writer->out, text, strnlen(text, len));
}

static void write_number(const struct writer *writer, uint64_t value, bool is_signed,
			 enum field_use use)
{
	const char *name = NULL;
	uint64_t offset;

	if (use == USE_FUNCTION)
		name = context_symbol(writer->context, value, &offset);
	else if (use == USE_CONSTANT_STRING)
		name = map_get(writer->context->strings, value);
	if (name) {
		write_text(writer, name, strlen(name));
	} else if (use == USE_POINTER || use == USE_FUNCTION || use == USE_CONSTANT_STRING) {
		buf_fill(writer->out, '"', writer->json);
		buf_hex(writer->out, value);
		buf_fill(writer->out, '"', writer->json);
	} else if (is_signed) {
		buf_i64(writer->out, (int64_t)value);
	} else {
		buf_u64(writer->out, value);
	}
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
			write_number(writer, value, is_signed, use);
		}
		if (writer->out->len - start > PRINT_MAX_OUTPUT)
			break;
	}
	buf_putc(writer->out, ']');
}

static void write_value(const struct writer *writer, const struct field *field,
			const struct field_plan *plan)
{
	const struct payload *payload = writer->context->payload;
	size_t len;

	if (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS) {
		struct c_type type = plan->type;

		type.is_signed &= plan->use == USE_PLAIN;
		if (field->offset + field->size > payload->size)
			buf_puts(writer->out, writer->json ? "null" : PRINT_UNKNOWN);
		else
			write_number(writer, c_convert(payload_number(payload, field), type),
				     type.is_signed, plan->use);
	} else if (plan->use == USE_TEXT ||
		   (field->kind == FIELD_STRING && plan->use != USE_BINARY)) {
		const char *text = payload_raw(payload, field, &len);

		write_text(writer, text, len);
	} else {
		write_array(writer, field, plan->use);
	}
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
		write_value(writer, field, &plans[i]);
	}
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
