#include "cmd/probe/vars.h"

#include <ctype.h>

#include "base/escape.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "cmd/probe/markers.h"
#include "probe/describe.h"

#define RETURN_MARK "%return"

static char *describe_place(const struct kparameter *parameter)
{
	if (parameter->location)
		return str_dup(parameter->location);
	if (!parameter->slot)
		return NULL;
	return str_format("$arg%u%s", parameter->slot,
			  parameter->is_on_stack ? ", on the stack" : "");
}

/* The text format prints a heading instead of the columns that every row would repeat. */
static void add_variable(struct table *table, const struct subject *subject, const char *kind,
			 const char *name, const char *type, const char *description)
{
	const union cell cells[] = {{subject->name}, {subject->module}, {kind}, {name},
				    {type},	     {description}};

	table_add(table, table->format == TABLE_TEXT ? cells + 3 : cells);
}

static void add_prototype(struct table *table, const struct subject *subject)
{
	bool is_text = table->format == TABLE_TEXT;
	AUTO(mem)
	char *text = subject_spell(subject, is_text ? subject->name : NULL);

	if (is_text) {
		escape_text_str(&table->out->buf, text);
		if (subject->module)
			buf_printf(&table->out->buf, " [%s]", subject->module);
		buf_puts(&table->out->buf, "\n\n");
	} else {
		add_variable(table, subject, "function", subject->name, text, NULL);
	}
	vec_each(parameter, &subject->function) {
		AUTO(mem) char *type = ktype_spell(parameter->type, NULL);
		AUTO(mem) char *place = describe_place(parameter);

		add_variable(table, subject, parameter->is_local ? "local" : "parameter",
			     *parameter->name ? parameter->name : NULL, type, place);
	}
}

static int print_variables(const struct subject *subject, enum table_format format)
{
	static const struct column columns[] = {
		{.key = "func"},
		{.key = "module"},
		{.key = "kind"},
		{.key = "name", .title = "NAME"},
		{.key = "type", .title = "TYPE"},
		{.key = "about", .title = "ABOUT"},
		{0},
	};

	if (!subject->has_types) {
		warn("the parameters' names and types are not known: %s", subject->untyped.message);
		hint("$argN, $retval, %%REG, @SYMBOL and +OFFSET(ARG) still work, with a :TYPE");
	}
	struct writer out = pager_open();
	AUTO(table)
	struct table table = {
		.columns = format == TABLE_TEXT ? columns + 3 : columns,
		.format = format,
		.out = &out,
	};
	AUTO(mem)
	char *result = subject->has_types ? ktype_spell(subject->function.result, NULL) : NULL;

	if (subject->has_types)
		add_prototype(&table, subject);
	for (const struct probe_variable *variable = probe_variables; variable->name; variable++)
		if (subject_has_variable(subject, variable))
			add_variable(&table, subject, "variable", variable->name,
				     variable->needs & NEEDS_RESULT ? result : variable->type,
				     variable->help);
	table_finish(&table);
	return pager_close(&out);
}

static void add_member(struct table *table, const char *name, const struct kmember *member)
{
	AUTO(mem) char *type = ktype_spell(member->type, NULL);
	AUTO(mem)
	char *bits = str_format("%s (%u bit%s from bit %u)", type, member->bit_size,
				member->bit_size == 1 ? "" : "s", member->bit_offset);
	const union cell cells[] = {
		{.number = member->offset},
		{.number = member->unit_size ?: ktype_info(member->type).size},
		{name},
		{member->bit_size && table->format == TABLE_TEXT ? bits : type},
		{.number = member->bit_offset},
		{.number = member->bit_size},
	};

	table_add(table, cells);
}

/* A value without members is listed as a single row. */
static void add_members(struct table *table, struct subject *subject, const char *text)
{
	AUTO(kmembers) struct kmembers members = {0};
	struct kmember value;
	struct error err;

	if (subject_follow(subject, text, &value, &members, &err) < 0)
		return;
	if (!members.len)
		add_member(table, text, &value);
	/* A member binds more tightly than a cast. */
	const char *close = *text == '(' && text[1] != '(' ? strchr(text, ')') : NULL;
	bool is_cast = close && close[1] && !strchr("-.[", close[1]);

	vec_each(member, &members) {
		AUTO(mem)
		char *name = str_format(is_cast ? "(%s)%s%s" : "%s%s%s", text,
					member->is_through_pointer ? "->" : ".", member->name);

		add_member(table, name, member);
	}
}

/* Strips "NAME=", ":TYPE" and a trailing incomplete operator from a spec's argument. */
static char *bare_argument(char *word)
{
	char *text = strchr(word, '=') ? strchr(word, '=') + 1 : word;

	text[strcspn(text, ":")] = '\0';
	if (str_ends(text, "->") || str_ends(text, "."))
		text[strlen(text) - (str_ends(text, ".") ? 1 : 2)] = '\0';
	return text;
}

static int print_members(struct subject *subject, char **words, size_t count,
			 enum table_format format)
{
	AUTO(strings) struct strings texts = {0};
	const struct column columns[] = {
		{"offset", "OFFSET", COLUMN_NUMBER},
		{"size", "SIZE", COLUMN_NUMBER},
		{"name", "NAME", COLUMN_TEXT},
		{"type", "TYPE", COLUMN_TEXT},
		{format == TABLE_TEXT ? NULL : "bit_offset", NULL, COLUMN_NUMBER},
		{"bit_size", NULL, COLUMN_NUMBER},
		{0},
	};
	struct kmember value;
	struct error err;

	for (size_t i = 0; i < count; i++) {
		strings_add(&texts, bare_argument(words[i]));
		if (subject_follow(subject, texts.at[i], &value, NULL, &err) < 0)
			return fail(&err);
	}
	struct writer out = pager_open();
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};

	for (size_t i = 0; i < count; i++)
		add_members(&table, subject, texts.at[i]);
	table_finish(&table);
	return pager_close(&out);
}

/* BTF describes the entry of a kernel function. Any other place needs DWARF. */
static int find(struct subject *subject, const struct probe_request *request, struct error *err)
{
	const char *name = request->spec, *mark = strpbrk(name, ":+");
	struct error why;

	if (request->binary || (mark && isdigit((unsigned char)strrchr(name, *mark)[1])))
		return subject_find_source(subject, request, err);
	if (subject_find(subject, name, request->module, err) == 0)
		return 0;
	return subject_find_source(subject, request, request->vmlinux ? err : &why);
}

int probe_vars(struct probe_request request, enum table_format format)
{
	AUTO(strings) struct strings words = {0};
	/* Describe the variables of both entry and return probes. */
	AUTO(subject) struct subject subject = {.is_return = true, .tracefs_dir = globals.tracefs};
	struct error err;

	spec_split_words(&words, request.spec, request.binary);
	if (!words.len) {
		error_fill(&err, EINVAL, STATUS_USAGE, "missing the function to describe");
		error_add_hint(&err, "for example: kft probe vars vfs_read");
		return fail(&err);
	}
	/* $current has the same members in every function. */
	if (str_starts(words.at[0], "$current"))
		return print_members(&subject, words.at, words.len, format);
	char *name = words.at[0] + spec_event_length(words.at[0]);

	if (str_ends(name, RETURN_MARK))
		name[strlen(name) - strlen(RETURN_MARK)] = '\0';
	request.spec = name;
	if (request.binary && str_starts(name, "usdt:"))
		return markers_list(request.binary, &(struct strings){&name, 1, 1}, format);
	if (find(&subject, &request, &err) < 0)
		return fail(&err);
	vec_each(line, &subject.notes)
		note("%s", *line);
	if (words.len > 1)
		return print_members(&subject, words.at + 1, words.len - 1, format);
	return print_variables(&subject, format);
}
