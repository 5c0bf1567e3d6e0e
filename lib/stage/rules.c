#include "stage/rules.h"

#include <string.h>

#define MAX_OTHERS 8

/* Symbols are no longer than this, so no name needs to be looked at further. */
#define LONGEST_NAME 512

static const struct wrapper {
	const char *prefix;
	bool is_entry; /* the others are inside it, but some kernels know it by their names */
} wrappers[] = {
	{"__x64_", true},   {"__arm64_", true}, {"__s390x_", true}, {"__riscv_", true},
	{"__ia32_", false}, {"__se_", false},	{"__do_", false},
};

static const struct wrapper *wrapper_of(const char *name)
{
	for (const struct wrapper *at = wrappers; at < wrappers + ARRAY_SIZE(wrappers); at++)
		if (str_starts(name, at->prefix) && str_starts(name + strlen(at->prefix), "sys_"))
			return at;
	return NULL;
}

const char *syscall_of_entry(const char *name)
{
	const struct wrapper *wrapper = wrapper_of(name);

	return wrapper ? name + strlen(wrapper->prefix) : NULL;
}

/* The key of a plain rule, in `rules->key`. */
static const struct buf *key_of(struct rules *rules, const char *name, size_t len,
				const char *module)
{
	rules->key.len = 0;
	buf_add(&rules->key, name, len);
	buf_putc(&rules->key, '\0');
	buf_puts(&rules->key, module ?: "");
	return &rules->key;
}

/* Whether it has to be tried on every function. */
static bool rule_is_glob(const char *text)
{
	return is_glob(text) || *text == ':';
}

bool rules_fit(const struct stored_filter *filter)
{
	const struct strings *lists[] = {&filter->roots, &filter->skips, &filter->stacked};
	size_t all = 0, globs = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		all += lists[i]->len;
		vec_each(text, lists[i])
			globs += rule_is_glob(*text);
	}
	return all <= MAX_STORED_PATTERNS && globs <= MAX_STORED_GLOBS;
}

void rules_add(struct rules *rules, const char *text, unsigned int marks)
{
	struct pattern pattern;
	struct error ignored;

	if (pattern_parse(&pattern, text, &ignored) < 0)
		return;
	const struct buf *key = key_of(rules, pattern.name, strlen(pattern.name), pattern.module);
	struct dict_entry *entry = dict_add(&rules->plain, key->data, key->len);
	struct rule *alike = entry->value, *rule = alike;

	while (rule && !str_eq(rule->text, text))
		rule = rule->next_alike;
	if (rule) {
		rule->marks |= marks;
		pattern_release(&pattern);
		return;
	}
	rule = mem_zalloc(sizeof(*rule));
	*rule = (struct rule){
		.text = str_dup(text), .pattern = pattern, .marks = marks, .next_alike = alike};
	vec_push(&rules->all, rule);
	if (rule_is_glob(text))
		vec_push(&rules->globs, rule);
	else
		entry->value = rule;
}

void rules_add_all(struct rules *rules, const struct strings *texts, unsigned int marks)
{
	vec_each(text, texts)
		rules_add(rules, *text, marks);
}

void rules_release(struct rules *rules)
{
	vec_each(rule, &rules->all) {
		free((*rule)->text);
		pattern_release(&(*rule)->pattern);
		strings_release(&(*rule)->others);
		free(*rule);
	}
	vec_free(&rules->all);
	vec_free(&rules->globs);
	dict_release(&rules->plain);
	map_release_values(&rules->by_addr);
	buf_release(&rules->key);
}

/* A function as the rules see it: by its name or, with `wrapper`, by what follows the prefix. */
struct candidate {
	const char *name;
	const char *module;
	const struct wrapper *wrapper;
};

static unsigned int try_rule(struct rule *rule, const struct candidate *function)
{
	const struct wrapper *wrapper = function->wrapper;
	const char *name = function->name + (wrapper ? strlen(wrapper->prefix) : 0);

	if (!pattern_matches(&rule->pattern, name, function->module) ||
	    (wrapper && !wrapper->is_entry && rule->has_entry))
		return 0;
	rule->matched = true;
	rule->has_entry |= wrapper && wrapper->is_entry && !rule->pattern.is_glob;
	if ((rule->pattern.is_glob ? !wrapper && str_starts(rule->text, "sys_")
				   : !str_eq(rule->pattern.name, function->name)) &&
	    rule->others.len < MAX_OTHERS && !strings_has(&rule->others, function->name))
		strings_add(&rule->others, function->name);
	return rule->marks;
}

static unsigned int try_key(struct rules *rules, const struct buf *key,
			    const struct candidate *function)
{
	const struct dict_entry *entry = dict_find(&rules->plain, key->data, key->len);
	unsigned int marks = 0;

	for (struct rule *rule = entry ? entry->value : NULL; rule; rule = rule->next_alike)
		marks |= try_rule(rule, function);
	return marks;
}

/* A compiler's copy goes by what comes before any of its dots. */
static unsigned int try_plain(struct rules *rules, const char *name,
			      const struct candidate *function)
{
	size_t whole = strnlen(name, LONGEST_NAME);
	unsigned int marks = 0;

	for (size_t len = 1; len <= whole; len++) {
		if (len < whole && name[len] != '.')
			continue;
		marks |= try_key(rules, key_of(rules, name, len, NULL), function);
		if (function->module)
			marks |= try_key(rules, key_of(rules, name, len, function->module),
					 function);
	}
	return marks;
}

unsigned int rules_match(struct rules *rules, const char *name, const char *module)
{
	const struct candidate function = {name, module, NULL};
	const struct candidate call = {name, module, rules->syscalls ? wrapper_of(name) : NULL};
	unsigned int marks = try_plain(rules, name, &function);

	for (size_t i = 0; i < rules->globs.len && strnlen(name, LONGEST_NAME) < LONGEST_NAME;
	     i++) {
		struct rule *glob = rules->globs.at[i];

		marks |= try_rule(glob, str_starts(glob->text, "sys_") ? &call : &function);
	}
	return marks | (call.wrapper ? try_plain(rules, syscall_of_entry(name), &call) : 0);
}

unsigned int rules_match_address(struct rules *rules, struct names *names, uint64_t addr)
{
	if (rules->releases != names->releases)
		map_release_values(&rules->by_addr);
	rules->releases = names->releases;
	unsigned int *marks = map_get(&rules->by_addr, addr);

	if (marks || !addr)
		return marks ? *marks : RULE_UNKNOWN_NAME;
	const struct name *name = names_get(names, addr);

	marks = mem_zalloc(sizeof(*marks));
	map_put(&rules->by_addr, addr, marks);
	*marks = rules_match(rules, name->text, name->module) |
		 (name->known ? 0 : RULE_UNKNOWN_NAME);
	return *marks;
}
