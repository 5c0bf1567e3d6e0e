/* An event's own fields, with the types that its format gives them. */
#include "event/unknown.h"
#include "format/print/printer.h"
#include "output/export/ctf.h"

struct ctf_layout {
	const struct field_plan *plans;
	uint32_t numbers_end, arrays_end;
	bool has_names; /* fields that are the addresses of functions or strings */
	bool is_message;
	struct ctf_type types[]; /* of each field, or of its elements */
};

static bool is_number(const struct field *field)
{
	return field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS;
}

static bool is_named(const struct field *field, const struct field_plan *plan)
{
	return is_number(field) && (plan->use == USE_FUNCTION || plan->use == USE_CONSTANT_STRING);
}

/* Like perf, it shows an unsigned long in hex, since most are addresses or masks. */
static struct ctf_type type_of(const struct field *field, const struct field_plan *plan)
{
	bool is_address = plan->use == USE_POINTER || plan->use == USE_FUNCTION ||
			  plan->use == USE_CONSTANT_STRING || field->kind == FIELD_CPUMASK;
	struct c_type type =
		plan->type.size ? plan->type
				: (struct c_type){(uint8_t)field->element_size, field->is_signed};

	if (!is_number(field) && (field->kind == FIELD_STRINGS || plan->use == USE_TEXT ||
				  (field->kind == FIELD_STRING && plan->use != USE_BINARY)))
		return CTF_STRING;
	type.is_signed &= !is_address && field->kind != FIELD_STRING;
	return (struct ctf_type){type.size, type.is_signed,
				 is_address || (!type.is_signed && strstr(field->type, "long"))};
}

static bool is_one_string(const struct field *field, struct ctf_type type)
{
	return !type.size && field->kind != FIELD_STRINGS;
}

static const struct ctf_layout *layout_of(struct ctf *ctf, const struct format *format)
{
	struct ctf_layout *layout = map_get(&ctf->layouts, (uint64_t)format->id);

	if (layout)
		return layout;
	layout = mem_zalloc(sizeof(*layout) + format->field_count * sizeof(*layout->types));
	layout->plans = printer_plans(format->printer);
	layout->is_message = printer_is_message(format->printer);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		uint32_t *end = is_number(field) ? &layout->numbers_end : &layout->arrays_end;

		layout->types[i] = type_of(field, &layout->plans[i]);
		layout->has_names |= is_named(field, &layout->plans[i]);
		if (field->place == FIELD_FIXED && !is_one_string(field, layout->types[i]))
			*end = MAX(*end, field->offset + field->size);
	}
	map_put(&ctf->layouts, (uint64_t)format->id, layout);
	return layout;
}

unsigned int ctf_fields_shape(struct ctf *ctf, const struct payload *payload)
{
	const struct ctf_layout *layout = layout_of(ctf, payload->format);

	return (payload->size < layout->numbers_end ? WITH_SHORT_NUMBERS : 0) |
	       (payload->size < layout->arrays_end ? WITH_SHORT_ARRAYS : 0);
}

static void put_list(struct ctf_record *record, const struct payload *payload,
		     const struct field *field, struct ctf_type type, bool varies)
{
	size_t len, size = field->element_size;
	const char *bytes = payload_raw(payload, field, &len);
	size_t count = len / size;

	ctf_list(record, field->name, type, count, varies);
	for (size_t i = 0; i < count; i++) {
		if (type.size) {
			ctf_put(&record->data, type.size,
				machine_number(payload->format->machine, bytes + i * size, size,
					       false));
			continue;
		}
		struct field string = field_string_at(field, (uint32_t)i);
		const char *text = payload_raw(payload, &string, &len);

		ctf_put_text(&record->data, text, len);
	}
}

void ctf_put_symbol(struct ctf *ctf, const char *name, uint64_t addr)
{
	const struct name *symbol = names_get(ctf->exporter.output.names, addr);

	if (ctf->record.declaring)
		ctf_declare(&ctf->record, CTF_STRING, name, "_sym", NULL);
	buf_add(&ctf->record.data, symbol->text, symbol->len + 1);
}

/* A CTF trace has no tables of symbols or strings, so these follow the fields that perf has. */
static void put_names(struct ctf *ctf, const struct payload *payload,
		      const struct ctf_layout *layout)
{
	const struct format *format = payload->format;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];

		if (!is_named(field, &layout->plans[i]))
			continue;
		uint64_t addr = payload_number(payload, field);

		if (layout->plans[i].use == USE_FUNCTION) {
			ctf_put_symbol(ctf, field->name, addr);
			continue;
		}
		const char *text = printer_string(format->printer, addr) ?: "";

		ctf_text(&ctf->record, field->name, "_str", text, strlen(text));
	}
}

/* Without the stand-ins for what a trace's text does not have. */
static void put_number(struct ctf *ctf, const struct payload *payload,
		       const struct ctf_layout *layout, size_t i)
{
	const struct field *field = &payload->format->fields[i];
	int lacks = ctf->exporter.output.display->lacks;
	uint64_t number = payload_number(payload, field);

	if (lacks & LACKS_FLAGS &&
	    (field->offset == COMMON_FLAGS || field->offset == COMMON_PREEMPT))
		return;
	if (lacks && field->offset == COMMON_PID)
		number = (uint64_t)real_tid((int)number);
	if (layout->plans[i].use == USE_FUNCTION)
		number = real_address(number);
	ctf_number(&ctf->record, field->name, layout->types[i], number);
}

void ctf_put_fields(struct ctf *ctf, const struct payload *payload, unsigned int shape)
{
	const struct format *format = payload->format;
	const struct ctf_layout *layout = layout_of(ctf, format);
	struct ctf_record *record = &ctf->record;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		struct ctf_type type = layout->types[i];
		size_t len;

		if (is_number(field) && !(shape & WITH_SHORT_NUMBERS)) {
			put_number(ctf, payload, layout, i);
		} else if (is_one_string(field, type)) {
			const char *text = payload_raw(payload, field, &len);

			ctf_text(record, field->name, "", text, len);
		} else {
			put_list(record, payload, field, type,
				 shape || field->place != FIELD_FIXED);
		}
	}
	if (layout->has_names)
		put_names(ctf, payload, layout);
	if (!layout->is_message)
		return;
	struct buf *text = &ctf->exporter.output.out->buf;

	text->len = 0;
	payload_print(text, payload, &ctf->exporter.output.names->source.symbols);
	ctf_string(record, "message", buf_str(text));
}
