#include "format/format_parse.h"

#include <ctype.h>

#include "base/vec.h"
#include "format/decoding.h"
#include "format/print/types.h"

#define PRINT_KEY "print fmt:"
/* Larger than any record, and small enough that sums of offsets and sizes cannot overflow. */
#define MAX_OFFSET (1U << 24)

struct fields {
	VEC(struct field);
};

struct parsed {
	struct format format;
	struct fields fields;
	struct strings names; /* owns every string that the format points at */
};

static const char *own_string(struct parsed *parsed, char *text)
{
	vec_push(&parsed->names, text);
	return text;
}

static bool number_after(const char *text, const char *key, uint32_t max, uint32_t *number)
{
	const char *at = strstr(text, key);
	char *end;

	if (!at)
		return false;
	at += strlen(key);
	unsigned long value = strtoul(at, &end, 10);
	*number = (uint32_t)value;
	return end != at && value <= max;
}

/* The size of one element of an array, from its type or else from its length. */
static uint32_t element_size(const struct field *field, const char *element,
			     const struct machine *machine)
{
	struct c_type type;
	uint32_t count;

	if (c_type_find(element, strlen(element), machine, &type))
		return type.size;
	if (field->place != FIELD_FIXED || !number_after(field->type, "[", MAX_OFFSET, &count) ||
	    !count || field->size % count)
		return 1;
	return is_number_size(field->size / count) ? field->size / count : 1;
}

static void classify(struct field *field, const struct machine *machine)
{
	const char *type = field->type, *brackets = strchr(type, '[');

	if (str_starts(type, "__data_loc "))
		field->place = FIELD_DATA_LOC;
	else if (str_starts(type, "__rel_loc "))
		field->place = FIELD_REL_LOC;
	else if (!field->size)
		field->place = FIELD_TRAILING;
	if (field->place == FIELD_DATA_LOC || field->place == FIELD_REL_LOC)
		type = strchr(type, ' ') + 1;

	AUTO(mem) char *copy = str_ndup(type, strcspn(type, "["));
	const char *element = str_trim(copy);

	if (field->place == FIELD_FIXED && !brackets && is_number_size(field->size)) {
		field->kind = strchr(type, '*') ? FIELD_ADDRESS : FIELD_NUMBER;
		field->element_size = field->size;
	} else if (field->place == FIELD_DATA_LOC && str_starts(type, "char[][")) {
		field->place = FIELD_FIXED;
		field->kind = FIELD_STRINGS;
		field->element_size = sizeof(uint32_t);
	} else if (str_eq(element, "char") || str_eq(element, "const char")) {
		field->kind = FIELD_STRING;
		field->element_size = 1;
	} else if (str_eq(element, "cpumask_t")) {
		field->kind = FIELD_CPUMASK;
		field->element_size = c_ulong(machine).size;
	} else {
		field->kind = FIELD_ARRAY;
		field->element_size = element_size(field, element, machine);
	}
}

/* "unsigned long caller[8]" has the name "caller" and the type "unsigned long[8]". */
static bool split_declaration(struct parsed *parsed, char *text, struct field *field)
{
	char *end = text + strlen(text), *name;

	for (int depth = 0; end > text && (depth || end[-1] == ']'); end--)
		depth += (end[-1] == ']') - (end[-1] == '[');
	for (name = end; name > text && !isspace((unsigned char)name[-1]) && name[-1] != '*';)
		name--;
	if (name == end || name == text)
		return false;
	field->name = own_string(parsed, str_ndup(name, (size_t)(end - name)));
	int type_len = (int)(name - text) - (name[-1] != '*');
	field->type = own_string(parsed, str_format("%.*s%s", type_len, text, end));
	return true;
}

static int parse_field(struct parsed *parsed, char *line, struct error *err)
{
	char *declaration = strchr(line, ':'),
	     *rest = declaration ? strchr(declaration, ';') : NULL;
	struct field field = {0};
	uint32_t is_signed;

	if (parsed->fields.len == FORMAT_MAX_FIELDS)
		return error_set(err, E2BIG, "it has more than %u fields", FORMAT_MAX_FIELDS);
	if (rest)
		*rest++ = '\0';
	if (!rest || !number_after(rest, "offset:", MAX_OFFSET, &field.offset) ||
	    !number_after(rest, "size:", MAX_OFFSET, &field.size) ||
	    !split_declaration(parsed, str_trim(declaration + 1), &field))
		return error_set(err, EINVAL, "field %zu lacks a name, an offset or a size",
				 parsed->fields.len + 1);
	field.is_signed = number_after(rest, "signed:", 1, &is_signed) && is_signed;
	classify(&field, parsed->format.machine);
	field_find_decoding(&field);
	if (parsed->format.common_count == parsed->fields.len && str_starts(field.name, "common_"))
		parsed->format.common_count++;
	vec_push(&parsed->fields, field);
	return 0;
}

static int parse_lines(struct parsed *parsed, struct error *err)
{
	struct format *format = &parsed->format;
	const char *print = format_print_text(format);
	AUTO(mem)
	char *head = print ? str_ndup(format->text, (size_t)(print - format->text))
			   : str_dup(format->text);
	uint32_t id;

	for (char *rest = head, *line; (line = strsep(&rest, "\n"));) {
		line = str_trim(line);
		if (str_starts(line, "name:"))
			format->name =
				own_string(parsed, str_dup(str_trim(line + strlen("name:"))));
		else if (str_starts(line, "ID:") && number_after(line, "ID:", FORMAT_MAX_ID, &id))
			format->id = (int)id;
		else if (str_starts(line, "field") && parse_field(parsed, line, err) < 0)
			return -1;
	}
	if (!format->name || !*format->name)
		return error_set(err, EINVAL, "it has no name");
	if (format->id < 0)
		return error_set(err, EINVAL, "it has no ID from 0 to %d", FORMAT_MAX_ID);
	if (!parsed->fields.len)
		return error_set(err, EINVAL, "it has no fields");
	format->fields = parsed->fields.at;
	format->field_count = parsed->fields.len;
	return 0;
}

struct format *format_parse(const struct machine *machine, const char *system, const char *text,
			    size_t len, struct error *err)
{
	if (len > FORMAT_MAX_TEXT) {
		error_fill(err, E2BIG, STATUS_FAILURE, "bad event format: it is over %u KB long",
			   FORMAT_MAX_TEXT >> 10);
		return NULL;
	}
	struct parsed *parsed = mem_zalloc(sizeof(*parsed));

	parsed->format.id = -1;
	parsed->format.machine = machine;
	parsed->format.system = own_string(parsed, str_dup(system));
	parsed->format.text = own_string(parsed, str_ndup(text, len));
	if (parse_lines(parsed, err) == 0)
		return &parsed->format;
	error_add_prefix(err, "bad event format");
	format_free(&parsed->format);
	return NULL;
}

void format_free(struct format *format)
{
	struct parsed *parsed = (struct parsed *)format;

	vec_free(&parsed->fields);
	strings_release(&parsed->names);
	free(parsed);
}

const char *format_print_text(const struct format *format)
{
	const char *key = strstr(format->text, "\n" PRINT_KEY);

	return key ? key + strlen("\n" PRINT_KEY) : NULL;
}
