/*
 * Makes a format for each kind of event, with a field for each name in its lines. A field has the
 * narrowest type that holds all its values. The line's own text is kept too, in a common field,
 * so that it prints as it was and no list of fields has it.
 */
#include <inttypes.h>

#include "event/unknown.h"
#include "source/text/reader.h"

#define TEXT_PLACE COMMON_SIZE
#define FIRST_FIELD 16
#define FIELD_SIZE 8
/* It prints nothing, but gives the states their names in filters and tables. */
#define STATE_NAMES                                                                          \
	"REC->prev_state & 255 ? __print_flags(REC->prev_state & 255, \"|\", { 1, \"S\" }, " \
	"{ 2, \"D\" }, { 4, \"T\" }, { 8, \"t\" }, { 16, \"X\" }, { 32, \"Z\" }, "           \
	"{ 64, \"P\" }, { 128, \"I\" }) : \"R\""

struct kind_field {
	char *name;
	size_t name_len;
	enum text_type type;
	bool is_hex;		   /* it is printed so with no "0x" */
	bool was_guessed;	   /* a record has a value of it that was taken for a decimal */
	struct named_value *value; /* in the current line, or NULL */
};

struct kind {
	const char *name;
	const char *system; /* or NULL */
	VEC(struct kind_field);
	bool has_lines;
	int type; /* of its format; 0 until one has been made for these fields */
};

static struct kind *kind_of(struct text_reader *reader, const struct line *line)
{
	struct buf *name = &reader->record;

	name->len = 0;
	buf_puts(name, line->kind == LINE_SYSCALL_ENTER	 ? "sys_enter_"
		       : line->kind == LINE_SYSCALL_EXIT ? "sys_exit_"
							 : "");
	buf_add(name, line->name.at, MIN(span_len(line->name), MAX_NAME_LEN));
	struct dict_entry *entry = dict_add(&reader->kinds, name->data, name->len);

	if (entry->value)
		return entry->value;
	struct kind *kind = entry->value = mem_zalloc(sizeof(*kind));

	if (reader->kinds.len > MAX_TEXT_FORMATS)
		reader->excess = "kinds of event";
	kind->name = entry->key;
	kind->system = line->kind == LINE_EVENT ? event_system(line->name) : "syscalls";
	return kind;
}

static enum text_type wider(enum text_type a, enum text_type b)
{
	if (a == b || !a)
		return b;
	if (MAX(a, b) >= TEXT_STRING || (MIN(a, b) == TEXT_NEGATIVE && MAX(a, b) == TEXT_LARGE))
		return TEXT_STRING;
	return MAX(a, b);
}

/* `hint` is where the field is in most lines. */
static struct kind_field *find_field(struct kind *kind, struct span name, size_t hint)
{
	for (size_t i = 0; i < kind->len; i++) {
		struct kind_field *field = &kind->at[(hint + i) % kind->len];

		if (field->name_len == span_len(name) &&
		    memcmp(field->name, name.at, field->name_len) == 0)
			return field;
	}
	return NULL;
}

/* One value with a letter shows that a field is in hex, whatever its other values look like. */
static void settle_base(struct text_reader *reader, const struct kind *kind,
			struct kind_field *field)
{
	struct named_value *value = field->value;

	field->is_hex |= value->base == BASE_HEX;
	if (field->is_hex && value->base != BASE_HEX)
		fields_read_as_hex(value);
	if (!field->was_guessed || reader->late_hex ||
	    (!field->is_hex && value->type != TEXT_STRING))
		return;
	struct named_value as_hex = *value;

	fields_read_as_hex(&as_hex);
	if (as_hex.base == BASE_HEX)
		reader->late_hex =
			str_format("the field '%s' of %s seems to be in hex at line %" PRIu64
				   ", but its earlier values were read as decimal",
				   field->name, kind->name, reader->lines.place.number);
}

/* A field that a line lacks becomes a string, which can be empty. A 0 would pass for a value. */
static bool fit(struct text_reader *reader, struct kind *kind, const struct line *line,
		bool may_change)
{
	struct values *values = &reader->values;
	bool fits = true;

	fields_parse(values, line);
	vec_each(field, kind)
		field->value = NULL;
	for (size_t i = 0; i < values->len; i++) {
		struct span name = values->at[i].name;
		struct kind_field *field = find_field(kind, name, i);

		if (!field && kind->len < MAX_FIELDS && !span_starts(name, "common_")) {
			fits = false;
			if (!may_change && kind->has_lines)
				return false;
			vec_push(kind, (struct kind_field){
					       str_ndup(name.at, span_len(name)), span_len(name),
					       kind->has_lines ? TEXT_STRING : TEXT_NONE,
					       .is_hex = field_is_hex(line->name, name)});
			field = vec_last(kind);
		}
		reader->has_state_letters |=
			span_is(name, "prev_state") && !is_digit(span_peek(values->at[i].value));
		if (field && !field->value)
			field->value = &values->at[i];
	}
	vec_each(field, kind) {
		if (field->value)
			settle_base(reader, kind, field);
		enum text_type type =
			wider(field->type, field->value ? field->value->type : TEXT_STRING);

		if (!may_change && kind->has_lines &&
		    (!field->value || (type != field->type && type == TEXT_STRING)))
			return false;
		fits &= type == field->type;
		field->type = type;
	}
	kind->has_lines = true;
	kind->type = fits ? kind->type : 0;
	return true;
}

bool text_learn_event(struct text_reader *reader, const struct line *line, bool may_change)
{
	return fit(reader, kind_of(reader, line), line, may_change);
}

static void make_format(struct text_reader *reader, struct kind *kind)
{
	static const char *const types[] = {[TEXT_SMALL] = "s64",
					    [TEXT_NEGATIVE] = "s64",
					    [TEXT_LARGE] = "u64",
					    [TEXT_ADDRESS] = "void *",
					    [TEXT_SYMBOL] = "unsigned long",
					    [TEXT_STRING] = "__data_loc char[]"};
	AUTO(buf) struct buf fields = {0};
	bool is_probe = kind->len && kind->at[0].type == TEXT_SYMBOL;
	const char *system = is_probe ? "kprobes" : kind->system ?: UNKNOWN_SYSTEM;
	const char *print = "\"%s\", __get_str(common_text)";

	buf_printf(&fields, "\tfield:%s common_text;\toffset:%d;\tsize:4;\tsigned:0;\n\n",
		   types[TEXT_STRING], TEXT_PLACE);
	vec_each(field, kind) {
		buf_printf(&fields, "\tfield:%s %s;\toffset:%td;\tsize:%d;\tsigned:%d;\n",
			   types[field->type], field->name,
			   FIRST_FIELD + (field - kind->at) * FIELD_SIZE,
			   field->type == TEXT_STRING ? 4 : FIELD_SIZE,
			   field->type <= TEXT_NEGATIVE);
		if (str_eq(kind->name, "sched_switch") && str_eq(field->name, "prev_state") &&
		    field->type == TEXT_SMALL && reader->has_state_letters)
			print = "\"%s%.0s\", __get_str(common_text), " STATE_NAMES;
	}
	if (reader->formats >= MAX_TEXT_FORMATS)
		reader->excess = "kinds of event";
	kind->type = TYPE_FIRST_EVENT + reader->formats++;
	text_add_format(reader, system, kind->name, kind->type, buf_str(&fields), print);
}

static void put_string(struct buf *record, size_t place, struct span text)
{
	uint32_t location = (uint32_t)((span_len(text) + 1) << 16 | record->len);

	buf_add(record, text.at, span_len(text));
	buf_putc(record, '\0');
	memcpy(record->data + place, &location, sizeof(location));
}

void text_put_event(struct text_reader *reader, const struct line *line,
		    const struct text_place *place)
{
	struct kind *kind = kind_of(reader, line);
	struct buf *record = &reader->record;

	fit(reader, kind, line, true);
	if (!kind->type)
		make_format(reader, kind);
	const struct text_common common = text_common(kind->type, line, place);

	record->len = 0;
	buf_add(record, &common, sizeof(common));
	buf_fill(record, '\0', (ptrdiff_t)(FIRST_FIELD - sizeof(common) + kind->len * FIELD_SIZE));
	put_string(record, TEXT_PLACE, line->text);
	vec_each(field, kind) {
		size_t at = FIRST_FIELD + (size_t)(field - kind->at) * FIELD_SIZE;

		if (field->type == TEXT_STRING) {
			put_string(record, at, field->value ? field->value->value : SPAN(""));
			continue;
		}
		uint64_t number = field->type == TEXT_SYMBOL
					  ? text_address(reader, field->value->value)
					  : field->value->number;

		field->was_guessed |= field->value->base == BASE_GUESSED;
		memcpy(record->data + at, &number, sizeof(number));
	}
	text_put(reader, place->buffer, place->ts, record->data, record->len);
}

void text_release_kinds(struct text_reader *reader)
{
	vec_each(entry, &reader->kinds) {
		struct kind *kind = (*entry)->value;

		vec_each(field, kind)
			free(field->name);
		vec_free(kind);
	}
	dict_release_values(&reader->kinds);
}
