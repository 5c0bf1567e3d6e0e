#include "kernel/enums.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/buf.h"
#include "btf/btf.h"

#define NAME_CHARS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define PRINT_KEY "\nprint fmt:"

struct constant {
	bool is_found, is_ambiguous;
	int64_t value;
};

static const char *skip_quoted(const char *at)
{
	for (char quote = *at++; *at; at++) {
		if (*at == quote)
			return at + 1;
		at += *at == '\\' && at[1];
	}
	return at;
}

/* Finds the next name that may be a constant: one with a capital, or a value in a table. */
static const char *next_name(const char *at, size_t *len)
{
	for (char before = ' '; *at;) {
		*len = strspn(at, NAME_CHARS);
		const char *end = *at == '"' || *at == '\'' ? skip_quoted(at) : at + MAX(*len, 1);
		bool has_capital = false;

		/* These take a field's bare name. */
		if (str_starts(at, "__get_") && *end == '(') {
			at = strchrnul(end, ')');
			continue;
		}
		for (size_t i = 0; i < *len; i++)
			has_capital |= isupper((unsigned char)at[i]) != 0;
		if (*len && !isdigit((unsigned char)*at) && *end != '(' && !str_starts(end, "->") &&
		    !str_starts(end, ")->") && !str_starts(at - 2, "->") && before != '.' &&
		    !str_starts(at, "NULL") && (has_capital || before == '{'))
			return at;
		if (*at != ' ')
			before = end[-1];
		at = end;
	}
	return NULL;
}

static void note_constant(struct dict *wanted, const char *name, int64_t value)
{
	struct constant *constant = dict_get(wanted, name);

	if (!constant)
		return;
	constant->is_ambiguous |= constant->is_found && constant->value != value;
	constant->is_found = true;
	constant->value = value;
}

static void search(struct dict *wanted, const struct btf *btf)
{
	for (uint32_t id = 1, count = btf_count(btf); id < count; id++) {
		const struct btf_type *type = btf_type_at(btf, id);

		for (uint32_t i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
			const struct btf_enum *member = &btf_enum(type)[i];

			/* Older BTF has no sign. Small negative numbers are errors, not masks. */
			note_constant(wanted, btf_string(btf, member->name_off),
				      btf_kflag(type) || member->val > -4096
					      ? (int64_t)member->val
					      : (int64_t)(uint32_t)member->val);
		}
		for (uint32_t i = 0; btf_is_enum64(type) && i < btf_vlen(type); i++)
			note_constant(wanted, btf_string(btf, btf_enum64(type)[i].name_off),
				      (int64_t)btf_enum64_value(&btf_enum64(type)[i]));
	}
}

/* The BTF of the module that defines the tracepoint, or else the core kernel's. */
static const struct btf *owner_of(struct kernel_types *types, const char *tracepoint)
{
	AUTO(mem) char *iterator = str_format("__traceiter_%s", tracepoint);
	AUTO(mem) char *stub = str_format("__probestub_%s", tracepoint);

	if (!kernel_types_function(types, iterator, NULL) &&
	    !kernel_types_function(types, stub, NULL)) {
		kernel_types_load_modules(types);
		vec_each(unit, types)
			if (dict_get(&unit->functions, iterator) ||
			    dict_get(&unit->functions, stub))
				return unit->btf;
	}
	return kernel_types_btf(types, NULL);
}

static char *substitute(const char *text, const char *print, const struct dict *wanted)
{
	struct buf out = {0};
	size_t len;

	for (const char *at = print; (at = next_name(at, &len)); at += len) {
		const struct constant *constant = dict_find(wanted, at, len)->value;

		if (!constant->is_found || constant->is_ambiguous)
			continue;
		buf_add(&out, text, (size_t)(at - text));
		buf_printf(&out, "%" PRId64, constant->value);
		text = at + len;
	}
	buf_puts(&out, text);
	return buf_detach(&out);
}

char *enums_resolve(char *text, const char *tracepoint, struct kernel_types *types)
{
	const char *print = text ? strstr(text, PRINT_KEY) : NULL;
	struct dict wanted = {0};
	size_t len;

	for (const char *at = print; at && (at = next_name(at, &len)); at += len) {
		struct dict_entry *entry = dict_add(&wanted, at, len);

		entry->value = entry->value ?: mem_zalloc(sizeof(struct constant));
	}
	const struct btf *btf = wanted.len ? owner_of(types, tracepoint) : NULL;

	if (btf) {
		char *typed = text;

		search(&wanted, btf);
		text = substitute(typed, print, &wanted);
		free(typed);
	}
	dict_release_values(&wanted);
	return text;
}
