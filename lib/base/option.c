#include "base/option.h"

#include "base/suggest.h"
#include "base/units.h"

int option_set_true(const struct option_spec *option, const char *text, struct error *err)
{
	(void)text, (void)err;
	*(bool *)option->target = true;
	return 0;
}

int option_set_false(const struct option_spec *option, const char *text, struct error *err)
{
	(void)text, (void)err;
	*(bool *)option->target = false;
	return 0;
}

int option_set_text(const struct option_spec *option, const char *text, struct error *err)
{
	if (text && !*text)
		return error_usage(err, "%s is empty", option->value);
	*(const char **)option->target = text;
	return 0;
}

int option_set_word(const struct option_spec *option, const char *text, struct error *err)
{
	int index = text ? word_find(option->words, text, "value", err) : 0;

	if (index < 0)
		return -1;
	*(int *)option->target = index;
	return 0;
}

int option_set_count(const struct option_spec *option, const char *text, struct error *err)
{
	return parse_int(text, 1, INT32_MAX, option->target, err);
}

int option_set_format(const struct option_spec *option, const char *text, struct error *err)
{
	enum table_format *format = option->target;
	enum table_format wanted = str_eq(option->name, "json") ? TABLE_JSON : TABLE_CSV;

	(void)text;
	if (*format != TABLE_TEXT && *format != wanted)
		return error_usage(err, "cannot be used with %s",
				   wanted == TABLE_CSV ? "--json" : "--csv");
	*format = wanted;
	return 0;
}

void options_append(struct options *table, const struct option_spec *rows)
{
	options_each(row, rows)
		vec_push(table, *row);
	vec_push(table, (struct option_spec)OPT_END());
	table->len--;
}

void options_release(struct options *table)
{
	vec_free(table);
}

const struct option_spec *option_find(const struct option_spec *rows, const char *name)
{
	options_each(row, rows)
		if (row->name && str_eq(row->name, name))
			return row;
	return NULL;
}

int word_index(const struct word *words, const char *text)
{
	for (int i = 0; words && words[i].name; i++)
		if (str_eq(words[i].name, text))
			return i;
	return -1;
}

int hint_choices(const struct word *words, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	for (; words->name; words++)
		strings_add(&names, words->name);
	AUTO(mem) char *choices = strings_join(&names, ", ");
	return error_hint(err, "choose from: %s", choices);
}

int word_find(const struct word *words, const char *text, const char *noun, struct error *err)
{
	struct suggest suggest = {.typed = text};
	int index = word_index(words, text);

	if (index >= 0)
		return index;
	error_fill(err, EINVAL, STATUS_USAGE, "unknown %s '%s'", noun, text);
	for (const struct word *word = words; word->name; word++)
		suggest_offer(&suggest, word->name);
	return suggest_hint(&suggest, err) ? -1 : hint_choices(words, err);
}
