#include "output/export/ctf_record.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"

static const char *const keywords[] = {
	"align",   "callsite", "const",	  "char",    "clock",	       "double",   "enum",
	"env",	   "event",    "float",	  "integer", "floating_point", "int",	   "long",
	"short",   "signed",   "stream",  "string",  "struct",	       "trace",	   "typealias",
	"typedef", "unsigned", "variant", "void",    "_Bool",	       "_Complex", "_Imaginary",
};

void ctf_record_release(struct ctf_record *record)
{
	buf_release(&record->data);
	buf_release(&record->declarations);
	map_release_values(&record->classes);
	dict_release_values(&record->names);
}

void ctf_begin(struct ctf_record *record, uint64_t key, uint64_t ts)
{
	uint32_t *id = map_get(&record->classes, key);

	record->declaring = !id;
	if (!id) {
		id = mem_zalloc(sizeof(*id));
		*id = (uint32_t)record->classes.len;
		map_put(&record->classes, key, id);
		buf_printf(&record->declarations, "\nevent {\n\tid = %u;\n\tstream_id = 0;\n", *id);
	}
	record->data.len = 0;
	ctf_put(&record->data, 4, *id);
	ctf_put(&record->data, 8, ts);
}

void ctf_name(struct ctf_record *record, const char *name)
{
	if (!record->declaring)
		return;
	buf_puts(&record->declarations, "\tname = ");
	ctf_write_quoted(&record->declarations, name);
	buf_puts(&record->declarations, ";\n\tfields := struct {\n");
}

void ctf_end(struct ctf_record *record)
{
	if (!record->declaring)
		return;
	buf_puts(&record->declarations, "\t};\n};\n");
	dict_release_values(&record->names);
}

static bool needs_prefix(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (str_eq(name, keywords[i]))
			return true;
	return isdigit((unsigned char)*name) || str_eq(name, "_");
}

/* How often it was asked for before. Readers drop one leading underscore, so that is no part of it.
 */
static size_t count_name(struct ctf_record *record, const char *name)
{
	const char *shown = name + (*name == '_');
	size_t *count = dict_get(&record->names, shown) ?: mem_zalloc(sizeof(*count));

	dict_put(&record->names, shown, count);
	return (*count)++;
}

/* Appends an identifier that no other field of the class has. */
static void add_name(struct ctf_record *record, struct buf *out, const char *name,
		     const char *suffix)
{
	AUTO(mem) char *plain = str_format("_%s%s", name, suffix);
	size_t start = out->len;

	for (char *at = plain; *at; at++)
		if (!isascii(*at) || !isalnum((unsigned char)*at))
			*at = '_';
	buf_puts(out, plain + !needs_prefix(plain + 1));
	for (size_t earlier; (earlier = count_name(record, buf_str(out) + start));)
		buf_printf(out, "_dupl_%zu", earlier);
}

static void add_field(struct ctf_record *record, struct ctf_type type, const char *identifier,
		      const char *length)
{
	struct buf *out = &record->declarations;

	buf_puts(out, "\t\t");
	ctf_write_type(out, type);
	buf_printf(out, " %s", identifier);
	if (length)
		buf_printf(out, "[%s]", length);
	buf_puts(out, ";\n");
}

void ctf_declare(struct ctf_record *record, struct ctf_type type, const char *name,
		 const char *suffix, const char *length)
{
	AUTO(buf) struct buf identifier = {0};

	if (!record->declaring)
		return;
	add_name(record, &identifier, name, suffix);
	add_field(record, type, buf_str(&identifier), length);
}

void ctf_put_text(struct buf *out, const char *text, size_t len)
{
	escape_text(out, text, strnlen(text, len));
	buf_putc(out, '\0');
}

void ctf_text(struct ctf_record *record, const char *name, const char *suffix, const char *text,
	      size_t len)
{
	if (record->declaring)
		ctf_declare(record, CTF_STRING, name, suffix, NULL);
	ctf_put_text(&record->data, text, len);
}

static void declare_list(struct ctf_record *record, const char *name, struct ctf_type type,
			 size_t count, bool varies)
{
	AUTO(buf) struct buf length = {0};

	if (varies) {
		/* As LTTng names it, which no field of the kernel's is likely to be. */
		AUTO(mem) char *stem = str_format("__%s", name);

		add_name(record, &length, stem, "_length");
		add_field(record, CTF_U32, buf_str(&length), NULL);
	} else {
		buf_u64(&length, count);
	}
	ctf_declare(record, type, name, "", buf_str(&length));
}

void ctf_list(struct ctf_record *record, const char *name, struct ctf_type type, size_t count,
	      bool varies)
{
	if (record->declaring)
		declare_list(record, name, type, count, varies);
	if (varies)
		ctf_put(&record->data, CTF_U32.size, count);
}

/* Spelt out each time, since a field may have any name that an alias could. */
void ctf_write_type(struct buf *out, struct ctf_type type)
{
	if (type.size)
		buf_printf(out, "integer { size = %d; align = 8; signed = %s; base = %d; }",
			   8 * type.size, type.is_signed ? "true" : "false", type.hex ? 16 : 10);
	else
		buf_puts(out, "string");
}

void ctf_write_quoted(struct buf *out, const char *text)
{
	AUTO(buf) struct buf safe = {0};

	escape_text_str(&safe, text);
	buf_putc(out, '"');
	for (size_t i = 0; i < safe.len; i++) {
		buf_fill(out, '\\', safe.data[i] == '"' || safe.data[i] == '\\');
		buf_putc(out, safe.data[i]);
	}
	buf_putc(out, '"');
}
