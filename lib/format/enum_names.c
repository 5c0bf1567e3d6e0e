#include "format/enum_names.h"

#include "base/suggest.h"
#include "format/print/printer.h"
#include "format/print/term.h"

#define LISTED_NAMES 6
#define MAX_COMBINATIONS 65536

static const struct term *table_of(const struct format *format, const struct field *field)
{
	return printer_plans(format->printer)[field - format->fields].table;
}

void enum_names_read(struct enum_names *names, const struct format *format,
		     const struct field *field)
{
	const struct term *table = table_of(format, field);

	names->are_flags = table && table->kind == TERM_FLAGS;
	names->mask = UINT64_MAX;
	if (!table || table->kind != TERM_SYMBOLIC)
		return;
	names->mask = table->type.size < 8 ? UINT32_MAX : UINT64_MAX;
	/* As in the kernel, the first name of a value wins. */
	vec_each(name, table->names)
		if (!enum_names_find(names, name->value))
			map_put(&names->by_value, name->value & names->mask, str_dup(name->text));
}

void enum_names_learn(struct enum_names *names, const struct payload *payload,
		      const struct field *field, uint64_t value)
{
	if (!names->are_flags || names->by_value.len >= MAX_COMBINATIONS ||
	    enum_names_find(names, value))
		return;
	AUTO(buf) struct buf text = {0};

	if (printer_print_name(&text, payload, field))
		map_put(&names->by_value, value, buf_detach(&text));
}

void enum_names_release(struct enum_names *names)
{
	map_release_values(&names->by_value);
}

void field_list_names(const struct format *format, const struct field *field, struct strings *names)
{
	const struct term *table = table_of(format, field);

	if (table)
		vec_each(name, table->names)
			strings_add(names, name->text);
}

static bool is_short_for(const char *typed, const char *name)
{
	return strlen(name) > strlen(typed) && str_ends(name, typed) &&
	       name[strlen(name) - strlen(typed) - 1] == '_';
}

/* The length of the prefix, such as SKB_DROP_REASON_, that the name shares with its neighbour. */
static size_t prefix_length(const struct names *names, const struct name *name)
{
	const char *other = name[name > names->at ? -1 : names->len > 1].text;
	size_t len = 0;

	for (size_t i = 0; name->text[i] && name->text[i] == other[i]; i++)
		len = other[i] == '_' ? i + 1 : len;
	return len;
}

static int no_name(const struct names *names, const char *what, const char *typed,
		   struct error *err)
{
	struct suggest near = {.typed = typed};
	AUTO(buf) struct buf list = {0};

	error_fill(err, ENOENT, STATUS_FAILURE, "%s has no value named '%s'", what, typed);
	vec_each(name, names) {
		suggest_offer(&near, name->text);
		for (size_t i = prefix_length(names, name); i; i--)
			if (name->text[i - 1] == '_')
				suggest_offer(&near, name->text + i);
		if (is_short_for(name->text, typed))
			return error_hint(err, "did you mean '%s'?", name->text);
		if (name < names->at + LISTED_NAMES)
			buf_printf(&list, "%s%s", list.len ? ", " : "", name->text);
	}
	if (suggest_hint(&near, err))
		return -1;
	return error_hint(err, "it has %s%s", buf_str(&list),
			  names->len > LISTED_NAMES ? ", ..." : "");
}

bool field_has_names(const struct format *format, const struct field *field)
{
	const struct term *table = table_of(format, field);

	return table && table->names->len;
}

int field_find_name(const struct format *format, const struct field *field, const char *what,
		    const char *typed, uint64_t *value, struct error *err)
{
	const struct names *names = table_of(format, field)->names;
	const struct name *found = NULL, *rival = NULL;

	vec_each(name, names) {
		if (str_eq(name->text, typed)) {
			found = name;
			rival = NULL;
			break;
		}
		if (!is_short_for(typed, name->text))
			continue;
		if (found && found->value != name->value)
			rival = name;
		found = found ?: name;
	}
	if (!found)
		return no_name(names, what, typed, err);
	if (rival)
		return error_set(err, ENOTUNIQ, "'%s' could be %s or %s", typed, found->text,
				 rival->text);
	*value = c_convert(found->value, (struct c_type){(uint8_t)field->size, field->is_signed});
	return 0;
}
