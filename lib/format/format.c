#include "format/format.h"

#include <stdlib.h>

#include "base/dict.h"
#include "format/format_parse.h"
#include "format/print/printer.h"

struct formats {
	struct machine machine;
	struct map by_id;
	struct dict by_name; /* the first format of each name_key() */
	struct map strings;  /* from a kernel address to the text that was there */
	struct traceevent library;
};

struct formats *formats_new(const struct machine *machine)
{
	struct formats *formats = mem_zalloc(sizeof(*formats));

	formats->machine = *machine;
	return formats;
}

void formats_set_arch(struct formats *formats, const struct arch *arch)
{
	formats->machine.arch = arch;
}

void formats_free(struct formats *formats)
{
	if (!formats)
		return;
	map_each(slot, &formats->by_id) {
		struct format *format = slot->value;

		printer_free(format->printer);
		format_free(format);
	}
	traceevent_release(&formats->library);
	map_release(&formats->by_id);
	dict_release(&formats->by_name);
	map_release_values(&formats->strings);
	free(formats);
}

/* An event's name is one line of its format file, so it has no newline. */
static char *name_key(const char *system, const char *name)
{
	return str_format("%s\n%s", name, system);
}

const struct format *formats_add(struct formats *formats, const char *system, const char *text,
				 size_t len, struct error *err)
{
	struct format *format = format_parse(&formats->machine, system, text, len, err);

	if (!format)
		return NULL;
	const struct format *earlier = formats_by_id(formats, format->id);
	if (earlier) {
		format_free(format);
		return earlier;
	}
	format->printer = printer_new(format, &formats->strings, &formats->library);
	map_put(&formats->by_id, (uint64_t)format->id, format);
	AUTO(mem) char *key = name_key(system, format->name);

	dict_put(&formats->by_name, key, dict_get(&formats->by_name, key) ?: format);
	return format;
}

const struct format *formats_by_id(const struct formats *formats, int id)
{
	return map_get(&formats->by_id, (uint64_t)id);
}

const struct format *formats_by_name(const struct formats *formats, const char *system,
				     const char *name)
{
	AUTO(mem) char *key = name_key(system, name);

	return dict_get(&formats->by_name, key);
}

/* The kernel escapes newlines, tabs and quotes here, but not the backslash itself. */
static char *unescape(const char *at, const char *end)
{
	struct buf text = {0};

	for (; at < end; at++) {
		if (*at == '\\' && at + 1 < end && strchr("nt\"", at[1])) {
			at++;
			buf_putc(&text, (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : '"'));
		} else {
			buf_putc(&text, *at);
		}
	}
	return buf_detach(&text);
}

void formats_add_strings(struct formats *formats, const char *text)
{
	AUTO(mem) char *copy = str_dup(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *open = strchr(line, '"'), *close = strrchr(line, '"');
		uint64_t addr = strtoull(line, NULL, 16);

		if (addr && open != close && !map_get(&formats->strings, addr))
			map_put(&formats->strings, addr, unescape(open + 1, close));
	}
}

bool formats_need_strings(const struct formats *formats)
{
	map_each(slot, &formats->by_id) {
		const struct format *format = slot->value;

		if (printer_needs_strings(format->printer))
			return true;
	}
	return false;
}

const struct field *format_field(const struct format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (str_eq(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

struct field field_string_at(const struct field *field, uint32_t index)
{
	struct field string = *field;

	string.place = FIELD_DATA_LOC;
	string.kind = FIELD_STRING;
	string.offset += index * field->element_size;
	string.size = field->element_size;
	string.element_size = 1;
	return string;
}

const char *payload_raw(const struct payload *payload, const struct field *field, size_t *len)
{
	*len = 0;
	if (!field || field->offset >= payload->size)
		return "";
	uint32_t start = field->offset, size = field->size;

	if (field->place == FIELD_TRAILING) {
		size = payload->size;
	} else if (field->place != FIELD_FIXED) {
		/* A synthetic event declares 8 bytes, of which the first 4 are the location. */
		uint32_t word = MIN(field->size, sizeof(uint32_t));

		if (word > payload->size - start)
			return "";
		uint32_t location = (uint32_t)machine_number(payload->format->machine,
							     payload->data + start, word, false);
		start = (location & 0xffff) + (field->place == FIELD_REL_LOC ? start + word : 0);
		/* Before Linux 2.6.32 the location was 16 bits, with no length. */
		size = word == sizeof(uint16_t) ? payload->size : location >> 16;
		if (start >= payload->size)
			return "";
	}
	*len = MIN(size, payload->size - start);
	return (const char *)payload->data + start;
}

const char *payload_bytes(const struct payload *payload, const struct field *field, size_t *len)
{
	const char *bytes = payload_raw(payload, field, len);

	if (field && field->kind == FIELD_STRING)
		*len = strnlen(bytes, *len);
	return bytes;
}
