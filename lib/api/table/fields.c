/* The table of one kind of event, with a column for each field. Its first event gives its columns.
 */
#include <strings.h>

#include "api/table/rows.h"
#include "format/print/field_plan.h"
#include "format/print/printer.h"

enum {
	AT_STACK = AT_OWN,
	AT_NAMES,
	AT_FIELDS,
};

static const struct table_column common_columns[] = {
	EVENT_COLUMNS,
	TABLE_COLUMN(AT_STACK, "stack", INT64),
	TABLE_COLUMN(AT_NAMES, "names", TEXT),
};

struct table_columns {
	VEC(struct table_column);
};

/* What the table does with one format's events. */
struct mapping {
	bool is_wanted;
	struct vector *vectors[]; /* by the field's number; NULL for one that is not wanted */
};

struct field_rows {
	struct rows rows;
	struct table_columns columns;
	const char *system;   /* of the kind that the name was taken for */
	struct map mappings;  /* by the format's address, plus 1 for a record of tasks */
	struct strings kinds; /* the others that were met */
};

static enum vector_type number_type(size_t size, bool is_signed)
{
	return size < sizeof(uint64_t) || is_signed ? VECTOR_INT64 : VECTOR_UINT64;
}

static bool has_signed_elements(const struct field *field, const struct field_plan *plan)
{
	return field->is_signed && field->kind == FIELD_ARRAY && plan->use == USE_PLAIN;
}

static struct table_column type_of(const struct field *field, const struct field_plan *plan)
{
	if (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS)
		return (struct table_column){
			.type = plan->use == USE_FUNCTION || plan->use == USE_CONSTANT_STRING
					? VECTOR_TEXT
				: plan->use == USE_POINTER
					? VECTOR_UINT64
					: number_type(plan->type.size,
						      plan->type.is_signed &&
							      plan->use == USE_PLAIN)};
	if (plan->use == USE_TEXT || (field->kind == FIELD_STRING && plan->use != USE_BINARY))
		return (struct table_column){.type = VECTOR_TEXT};
	return (struct table_column){
		.type = VECTOR_LIST,
		.element = field->kind == FIELD_STRINGS ? VECTOR_TEXT
			   : field->kind == FIELD_CPUMASK
				   ? VECTOR_INT64
				   : number_type(field->element_size,
						 has_signed_elements(field, plan))};
}

/* SQL ignores case, so two names that differ only by it are the same. */
static ptrdiff_t find_column(const struct table_columns *columns, const char *name)
{
	vec_each(column, columns)
		if (column->name && strcasecmp(column->name, name) == 0)
			return column - columns->at;
	return -1;
}

static struct table_columns columns_of(const struct format *format)
{
	const struct field_plan *plans = printer_plans(format->printer);
	struct table_columns columns = {0};

	for (size_t i = 0; i < ARRAY_SIZE(common_columns); i++)
		vec_push(&columns, common_columns[i]);
	for (size_t i = format->common_count; i < format->field_count; i++) {
		struct table_column column = type_of(&format->fields[i], &plans[i]);
		struct buf name = {0};

		vector_escape(&name, format->fields[i].name, strlen(format->fields[i].name));
		while (find_column(&columns, buf_str(&name)) >= 0)
			buf_putc(&name, '_');
		column.name = buf_detach(&name);
		vec_push(&columns, column);
	}
	vec_push(&columns, (struct table_column){0});
	return columns;
}

static bool is_named(const struct field_rows *table, const char *system, const char *name)
{
	AUTO(buf) struct buf full = {0};

	vector_escape(&full, system, strlen(system));
	buf_putc(&full, ':');
	size_t bare = full.len;

	vector_escape(&full, name, strlen(name));
	return strcasecmp(table->rows.name, buf_str(&full)) == 0 ||
	       strcasecmp(table->rows.name, full.data + bare) == 0;
}

static void begin(struct field_rows *table, const struct format *format, const char *system)
{
	table->system = system;
	table->columns = columns_of(format);
	rows_begin(&table->rows, table->columns.at);
}

/* One kind may have several formats, as when a probe was defined again. */
static void map_fields(struct field_rows *table, const struct format *format,
		       struct mapping *mapping)
{
	struct table_columns own = columns_of(format);

	for (size_t i = AT_FIELDS; own.at[i].name; i++) {
		ptrdiff_t at = find_column(&table->columns, own.at[i].name);

		if (at >= 0 && table->columns.at[at].type == own.at[i].type &&
		    table->columns.at[at].element == own.at[i].element)
			mapping->vectors[format->common_count + i - AT_FIELDS] = table->rows.at[at];
		else
			table->rows.left_out = str_format(
				"the field '%s' is new or has a new type in later events, so "
				"only 'events' has it there",
				own.at[i].name);
	}
	vec_free(&own);
}

static struct mapping *mapping_new(struct field_rows *table, const struct event *event)
{
	const struct format *format = event->payload.format;
	const char *system = event->task_event ? OWN_SYSTEM : format->system;
	const char *name = event->task_event ?: format->name;
	struct mapping *mapping =
		mem_zalloc(sizeof(*mapping) + format->field_count * sizeof(void *));

	if (!is_named(table, system, name)) {
		strings_add(&table->kinds, name);
		return mapping;
	}
	if (!table->system)
		begin(table, format, system);
	mapping->is_wanted = str_eq(table->system, system);
	if (mapping->is_wanted)
		map_fields(table, format, mapping);
	else
		table->rows.left_out = str_format(
			"'%s' is taken for %s:%s, and the table \"%s:%s\" has the others",
			table->rows.name, table->system, name, system, name);
	return mapping;
}

static void put_list(struct vector *vector, const struct payload *payload,
		     const struct field *field)
{
	const struct format *format = payload->format;
	bool is_signed =
		has_signed_elements(field, &printer_plans(format->printer)[field - format->fields]);
	struct vector *items = vector->children.at[0];
	size_t len, size = field->element_size;
	const char *bytes = payload_raw(payload, field, &len);

	vector_put_list(vector);
	for (size_t at = 0; size && at + size <= len; at += size) {
		uint64_t value = machine_number(format->machine, bytes + at, size, is_signed);

		if (field->kind == FIELD_STRINGS) {
			struct field string = field_string_at(field, (uint32_t)(at / size));
			size_t text_len;
			const char *text = payload_bytes(payload, &string, &text_len);

			vector_put_bytes(items, text, text_len);
		} else if (field->kind == FIELD_CPUMASK) {
			for (; value; value &= value - 1)
				vector_put_number(items, at * 8 + (size_t)__builtin_ctzll(value));
		} else {
			vector_put_number(items, value);
		}
	}
}

static void put_field(struct rows *rows, struct vector *vector, const struct payload *payload,
		      const struct field *field)
{
	if (field->offset + field->size > payload->size)
		return;
	if (vector->type == VECTOR_LIST) {
		put_list(vector, payload, field);
		return;
	}
	struct buf *scratch = rows_json(rows);
	struct datum datum =
		payload_datum(payload, field, &rows->view.names->source.symbols, scratch);

	if (datum.kind == DATUM_NULL)
		return;
	if (vector->type != VECTOR_TEXT) {
		vector_put_number(vector, datum.number);
	} else if (datum.kind == DATUM_TEXT || datum.kind == DATUM_WORD) {
		vector_put_bytes(vector, datum.text, datum.len);
	} else {
		datum_print(scratch, datum, false);
		vector_put_text(vector, scratch->data, scratch->len);
	}
}

static void put_names(struct rows *rows, const struct payload *payload)
{
	struct buf *json = rows_json(rows);

	payload_names_json(json, payload);
	const char *object = strchr(buf_str(json), '{');

	if (object)
		vector_put_text(rows->at[AT_NAMES], object, strlen(object));
}

static void on_event(void *self, const struct event *event)
{
	const struct format *format = event->payload.format;
	struct field_rows *table = self;
	struct rows *rows = self;
	struct shown_event shown;

	if (trace_json_fixed_name(event))
		return;
	uint64_t key = (uintptr_t)format + (event->task_event != NULL);
	struct mapping *mapping = map_get(&table->mappings, key);

	if (!mapping)
		map_put(&table->mappings, key, mapping = mapping_new(table, event));
	if (!mapping->is_wanted || !trace_json_shows(self, event, &shown))
		return;
	rows_put_event(rows, &shown);
	put_stack_number(rows->at[AT_STACK], &shown);
	if (rows->at[AT_NAMES])
		put_names(rows, &event->payload);
	for (size_t i = format->common_count; i < format->field_count; i++)
		if (mapping->vectors[i])
			put_field(rows, mapping->vectors[i], &event->payload, &format->fields[i]);
	rows_end(rows);
}

/* A kind that has a format and no events is an empty table. */
static void end(void *self, const char *gaps)
{
	struct field_rows *table = self;

	(void)gaps;
	for (int id = 0; !table->system && id < OWN_TYPE_TASK; id++) {
		const struct format *format = formats_by_id(output_source(self)->formats, id);

		if (format && !str_eq(format->system, "ftrace") &&
		    is_named(table, format->system, format->name))
			begin(table, format, format->system);
	}
	if (!table->system)
		rows_refuse_name(self, &table->kinds);
}

const struct table_type fields_table = {
	.output = TABLE_OUTPUT(.size = sizeof(struct field_rows), .event = on_event),
	.end = end,
};
