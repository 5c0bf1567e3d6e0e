#include "cmd/list_fields.h"

#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "format/decoding.h"
#include "format/enum_names.h"
#include "kernel/events.h"
#include "probe/registry.h"

#define SHOWN_NAMES 3

static const struct column columns[] = {
	{"event", "EVENT", COLUMN_TEXT},
	{"field", "FIELD", COLUMN_TEXT},
	{"type", "TYPE", COLUMN_TEXT},
	{"names", "NAMES", COLUMN_TEXT},
	{"size", "SIZE", COLUMN_NUMBER},
	{"signed", "SIGNED", COLUMN_FLAG},
	{0},
};

/* The type without the words that say how it is stored. */
static char *spell_type(const struct field *field)
{
	const char *type = field->type;

	if (field->bits)
		return str_format("%ssigned:%u", field_has_sign(field) ? "" : "un", field->bits);
	if (field->decoding) {
		type += strlen(DECODED_PREFIX);
		return str_ndup(type, strcspn(type, " ["));
	}
	if (str_starts(type, "__data_loc ") || str_starts(type, "__rel_loc "))
		type = strchr(type, ' ') + 1;
	return str_dup(type);
}

/* The names that a filter takes for its values, or NULL. Text has only the first few. */
static char *spell_names(const struct format *format, const struct field *field, bool is_short)
{
	AUTO(strings) struct strings names = {0};
	struct buf list = {0};

	field_list_names(format, field, &names);
	size_t shown = is_short && names.len > SHOWN_NAMES + 1 ? SHOWN_NAMES : names.len;

	for (size_t i = 0; i < shown; i++)
		buf_printf(&list, "%s%s", i ? "," : "", names.at[i]);
	if (shown < names.len)
		buf_printf(&list, " and %zu more", names.len - shown);
	return list.len ? buf_detach(&list) : NULL;
}

static int add_fields(struct table *table, const char *event, const struct format *format)
{
	for (size_t i = format->common_count; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];
		AUTO(mem) char *type = spell_type(field);
		AUTO(mem) char *names = spell_names(format, field, table->format == TABLE_TEXT);
		const union cell cells[] = {
			{event},
			{field->name},
			{type},
			{names},
			{.number = field->place == FIELD_FIXED ? (int64_t)field->size : NO_NUMBER},
			{.flag = field->kind != FIELD_STRING && field_has_sign(field)},
		};

		if (table_add(table, cells) < 0)
			return -1;
	}
	return 0;
}

int list_fields(const char *pattern, enum table_format format)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(strings) struct strings events = {0};
	struct error err;

	if (kernel_open(&kernel, globals.tracefs, &err) < 0 ||
	    events_select(&kernel.fs, pattern, &events, &err) < 0)
		return fail(&err);
	registry_read_decodings(&kernel.fs, &kernel.decodings);

	struct writer out = pager_open();
	AUTO(table)
	struct table table = {.columns = columns, .format = format, .out = &out, .text_columns = 4};

	vec_each(event, &events) {
		const struct format *loaded = chosen_format_load(&kernel, *event, &err);

		if (!loaded)
			warn("%s: %s", *event, err.message);
		else if (add_fields(&table, *event, loaded) < 0)
			break;
	}
	table_finish(&table);
	return pager_close(&out);
}
