/*
 * Gives each function of a text an address, and a prototype if its calls show values. Gives each
 * frame of a program a number.
 */
#include <inttypes.h>

#include "event/unknown.h"
#include "source/text/reader.h"

#define SYMBOL_SPACING 16

static void add_text(struct text_reader *reader, enum catalog_part part, struct buf *text)
{
	struct error err;

	if (catalog_add(&reader->recording->catalog, part, text->data, text->len, &err) < 0)
		reader->excess = "functions";
}

/* `key` is "NAME" or "NAME [MODULE]", as in kallsyms. */
static void list_symbol(struct text_reader *reader, uint64_t addr, const char *key)
{
	AUTO(buf) struct buf text = {0};

	buf_printf(&text, "%" PRIx64 " t %s", addr, key);
	add_text(reader, PART_SYMBOLS, &text);
}

/* Without the offset, which differs between the lines of one function. */
static void plain_name(struct buf *out, struct span name)
{
	const char *module = span_find(name, " [") ?: name.end;
	struct span function = {name.at, module};

	buf_add(out, name.at, (size_t)((span_find(function, "+") ?: module) - name.at));
	buf_add(out, module, (size_t)(name.end - module));
}

static struct dict_entry *add_symbol(struct text_reader *reader, struct span name)
{
	struct dict_entry *entry = dict_add(&reader->symbols, name.at, span_len(name));

	if (entry->value)
		return entry;
	struct text_symbol *symbol = entry->value = mem_zalloc(sizeof(*symbol));

	if (reader->symbols.len > MAX_TEXT_SYMBOLS)
		reader->excess = "functions";
	symbol->is_interrupt =
		span_find(name, "irq") || span_find(name, "sysvec") || span_find(name, "interrupt");
	if (!span_starts(name, "0x") || !span_take_hex(&name, &symbol->addr))
		symbol->addr = STAND_IN_ADDRESSES + reader->symbols.len * SYMBOL_SPACING;
	list_symbol(reader, symbol->addr, entry->key);
	return entry;
}

static __attribute__((noinline)) struct dict_entry *look_up(struct text_reader *reader,
							    struct span name)
{
	AUTO(buf) struct buf plain = {0};

	/* The shortcut for a call takes all up to the line's last "(" for its name. */
	if (span_find(name, " | "))
		text_note_mangled(reader, JOINED_LINES, reader->lines.place.number);
	if (!memchr(name.at, '+', span_len(name)))
		return add_symbol(reader, name);
	plain_name(&plain, name);
	return add_symbol(reader, (struct span){plain.data, plain.data + plain.len});
}

/* The dictionary's hash takes a byte at a time, which would be a tenth of the reading. */
static size_t cache_slot(struct span name)
{
	uint64_t first = 0, last = 0;

	if (span_len(name) >= sizeof(first)) {
		memcpy(&first, name.at, sizeof(first));
		memcpy(&last, name.end - sizeof(last), sizeof(last));
	}
	for (const char *at = name.at; span_len(name) < sizeof(first) && at < name.end; at++)
		first = first << 8 | (unsigned char)*at;
	return (size_t)(((first * 31 + last + span_len(name)) * UINT64_C(0x9e3779b97f4a7c15)) >>
			52) %
	       SYMBOL_CACHE_SIZE;
}

struct text_symbol *text_symbol(struct text_reader *reader, struct span name)
{
	if (!span_len(name) || *name.at == '[')
		return NULL;
	struct dict_entry **entry = &reader->symbol_cache[cache_slot(name)];

	if (!*entry || (*entry)->len != span_len(name) ||
	    memcmp((*entry)->key, name.at, span_len(name)) != 0)
		*entry = look_up(reader, name);
	return (*entry)->value;
}

uint64_t text_symbol_at(struct text_reader *reader, struct span name, uint64_t addr)
{
	AUTO(buf) struct buf key = {0};

	/* No name starts with a NUL, so this key is no function's. */
	buf_putc(&key, '\0');
	buf_add(&key, &addr, sizeof(addr));
	size_t known = reader->symbols.len;

	dict_add(&reader->symbols, key.data, key.len);
	if (reader->symbols.len == known)
		return addr;
	if (known >= MAX_TEXT_SYMBOLS)
		reader->excess = "functions";
	key.len = 0;
	plain_name(&key, name);
	list_symbol(reader, addr, buf_str(&key));
	return addr;
}

static const char *keep_text(struct strings *texts, struct span text)
{
	if (!span_len(text))
		return NULL;
	vec_push(texts, str_ndup(text.at, span_len(text)));
	return *vec_last(texts);
}

/* Each line has the place in its function, which for all but the first is that of a call. */
static void list_user_frame(struct text_reader *reader, uint32_t number, struct span lines)
{
	AUTO(strings) struct strings texts = {0};
	AUTO(buf) struct buf text = {0};
	struct user_frame frame = {0};
	struct frame_line line = {0};
	struct {
		VEC(struct inlined_call);
	} calls = {0};

	for (const char *end; (end = span_find(lines, "\n")); lines.at = end + 1) {
		frame_line_parse(&line, (struct span){lines.at, end});
		*(calls.len ? &vec_last(&calls)->source : &frame.source) =
			keep_text(&texts, line.source);
		*(calls.len ? &vec_last(&calls)->line : &frame.line) = line.line;
		if (line.is_inlined)
			vec_push(&calls,
				 (struct inlined_call){.func = keep_text(&texts, line.name)});
	}
	frame.addr = line.addr;
	frame.func = keep_text(&texts, line.name);
	frame.offset = line.offset;
	frame.file = keep_text(&texts, line.file);
	frame.inlined = calls.at;
	frame.inlined_count = (uint32_t)calls.len;
	metadata_write_frame(&text, number, &frame);
	add_text(reader, PART_METADATA, &text);
	vec_free(&calls);
}

uint32_t text_user_frame(struct text_reader *reader)
{
	const struct buf *lines = &reader->frame_lines;
	struct dict_entry *entry = dict_add(&reader->user_frames, lines->data, lines->len);
	uint32_t *number = entry->value;

	if (number)
		return *number;
	entry->value = number = mem_zalloc(sizeof(*number));
	*number = (uint32_t)reader->user_frames.len;
	if (*number > MAX_TEXT_SYMBOLS)
		reader->excess = "functions";
	list_user_frame(reader, *number, (struct span){lines->data, lines->data + lines->len});
	return *number;
}

/* The text has no types, but it prints a signed value in decimal and most others in hex. */
static bool take_argument(struct span *text, struct span *name, struct value_type *type,
			  uint64_t *value)
{
	*name = span_take_name(text);
	if (!span_len(*name) || !span_take(text, "="))
		return false;
	*type = span_starts(*text, "0x") || span_starts(*text, "NULL")
			? (struct value_type){VALUE_POINTER, 0}
			: (struct value_type){VALUE_SIGNED, sizeof(*value)};
	*value = span_take(text, "true");
	if (!*value && !span_take(text, "false") && !span_take(text, "NULL") &&
	    !span_take_number(text, value))
		return false;
	text->at = span_find(*text, ", ") ?: text->end;
	span_take(text, ", ");
	return true;
}

static void add_prototype(struct text_reader *reader, const struct line *line)
{
	struct prototype prototype = {.result = {VALUE_POINTER, 0}};
	AUTO(strings) struct strings names = {0};
	AUTO(buf) struct buf function = {0};
	AUTO(buf) struct buf text = {0};
	struct span rest = line->text, name;
	uint64_t value;

	while (prototype.count < MAX_ARGS &&
	       take_argument(&rest, &name, &prototype.parameters[prototype.count].type, &value)) {
		vec_push(&names, str_ndup(name.at, span_len(name)));
		prototype.parameters[prototype.count++].name = *vec_last(&names);
	}
	prototype.has_more = span_len(rest);
	plain_name(&function, line->name);
	const char *module = symbol_cut_module(buf_str(&function));
	AUTO(mem)
	char *key = str_format("%s%s%s", function.data, module ? ":mod:" : "", module ?: "");

	metadata_write_prototype(&text, key, &prototype);
	add_text(reader, PART_METADATA, &text);
}

size_t text_arguments(struct text_reader *reader, struct text_symbol *function,
		      const struct line *line, uint64_t *values)
{
	struct span text = line->text, name;
	struct value_type type;
	size_t count = 0;

	if (!function->has_prototype && span_len(line->name))
		add_prototype(reader, line);
	function->has_prototype |= span_len(line->name) > 0;
	while (count < MAX_ARGS && take_argument(&text, &name, &type, &values[count]))
		count++;
	return count;
}
