#include "kernel/functions.h"

#include "arch/arch.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "kernel/kallsyms.h"
#include "kernel/modules.h"

int functions_load(struct functions *all, const struct tracefs *fs, struct error *err)
{
	char *text = tracefs_read(fs, "available_filter_functions", err);

	*all = (struct functions){0};
	if (!text) {
		if (err->code == ENOENT)
			tracefs_check_functions(fs, err);
		return -1;
	}
	functions_parse(all, text);
	return 0;
}

void functions_parse(struct functions *all, char *text)
{
	uint32_t index = 0;

	*all = (struct functions){.text = text};
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *module = symbol_cut_module(line);

		index++;
		/* An overridden weak function cannot be traced, but has a line number. */
		if (*line && !str_starts(line, "__ftrace_invalid_address"))
			vec_push(all, (struct function){line, module, index, NULL});
	}
}

/* The first function with this name, ignoring a compiler's suffix such as ".isra.0". */
static const struct function *first_named(const struct functions *all, const char *name)
{
	const struct dict_entry *entry = dict_find(&all->by_name, name, strcspn(name, "."));

	return entry ? entry->value : NULL;
}

void functions_index(struct functions *all)
{
	for (size_t i = all->by_name.len ? 0 : all->len; i--;) {
		const char *name = all->at[i].name;
		struct dict_entry *entry = dict_add(&all->by_name, name, strcspn(name, "."));

		all->at[i].same_name = entry->value;
		entry->value = &all->at[i];
	}
}

const struct function *functions_find_sole(const struct functions *all, const char *name)
{
	const struct function *found = NULL;

	for (const struct function *at = first_named(all, name); at; at = at->same_name) {
		if (!str_eq(at->name, name) && !symbol_is_renamed(at->name, name))
			continue;
		if (found)
			return NULL;
		found = at;
	}
	return found;
}

void functions_release(struct functions *all)
{
	vec_free(all);
	mem_release(&all->text);
	dict_release(&all->by_name);
}

static void add_matches(const struct functions *all, const struct pattern *pattern,
			struct function_match *match)
{
	if (all->by_name.len && !pattern->is_glob) {
		for (const struct function *function = first_named(all, pattern->name); function;
		     function = function->same_name)
			if (pattern_matches(pattern, function->name, function->module))
				vec_push(match, function);
		return;
	}
	vec_each(function, all)
		if (pattern_matches(pattern, function->name, function->module))
			vec_push(match, function);
}

static void add_named(const struct functions *all, const struct pattern *like, const char *name,
		      struct function_match *match)
{
	AUTO(mem) char *copy = str_dup(name);

	add_matches(all, &(struct pattern){.name = copy, .module = like->module}, match);
}

/* The kernel lists each function under only one of its names. */
static void add_alias(const struct functions *all, const struct symbols *symbols,
		      const struct pattern *like, const char *name, struct function_match *match)
{
	const struct symbol *alias = symbols_by_name(symbols, name);
	const struct symbol *listed = alias ? symbols_by_addr(symbols, alias->addr) : NULL;

	if (listed && listed != alias)
		add_named(all, like, listed->name, match);
}

/*
 * Returns "sys_NAME" if the function is a system call's entry. The entry of a call that has no
 * arguments is an alias, and the kernel lists it as __do_sys_NAME.
 */
static const char *syscall_of(const struct functions *all, const struct function *function)
{
	if (!str_starts(function->name, "__do_sys_") || strchr(function->name, '.'))
		return arch_syscall_name(function->name);
	const char *name = function->name + strlen("__do_");

	vec_each(other, all)
		if (str_eq(arch_syscall_name(other->name) ?: "", name))
			return NULL;
	return name;
}

/* If a sys_ glob matches system calls, they replace the functions that only start with sys_. */
static void prefer_syscalls(const struct functions *all, const struct pattern *pattern,
			    struct function_match *match)
{
	AUTO(strings) struct strings others = {0};
	struct function_match calls = {.are_syscalls = true};

	vec_each(function, all) {
		const char *name = syscall_of(all, function);

		if (name && pattern_matches(pattern, name, function->module))
			vec_push(&calls, function);
	}
	if (!calls.len)
		return;
	vec_each(function, match)
		strings_add(&others, (*function)->name);
	strings_sort_unique(&others);
	AUTO(mem) char *list = strings_join(&others, ", ");

	if (others.len)
		calls.note = str_format("'%s' selects system calls, and leaves out %s; "
					"'[s]%s' selects those",
					pattern->name, list, pattern->name + 1);
	function_match_release(match);
	*match = calls;
}

static int no_such_module(const struct functions *all, const char *module, struct error *err)
{
	struct suggest near = {.typed = module};

	vec_each(function, all) {
		if (function->module && glob_matches(module, function->module))
			return 0;
		if (function->module)
			suggest_offer(&near, function->module);
	}
	if (module_is_loaded(module))
		return error_hint(err, "module '%s' has no function that ftrace can hook", module);
	if (module_is_installed(module))
		return error_hint(err, "module '%s' is not loaded: run 'sudo modprobe %s'", module,
				  module);
	if (module_is_built_in(module))
		return error_hint(err, "'%s' is built into this kernel: leave the module out",
				  module);
	error_add_hint(err, "no module '%s' is loaded or installed", module);
	suggest_hint(&near, err);
	return -1;
}

static int no_match(const struct functions *all, const struct symbols *symbols, const char *text,
		    const struct pattern *pattern, struct error *err)
{
	struct suggest near = {.typed = pattern->name};
	const struct symbol *symbol = symbols_by_name(symbols, pattern->name);

	error_fill(err, ENOENT, STATUS_FAILURE, "no traceable function matches '%s'", text);
	if (pattern->module && no_such_module(all, pattern->module, err) < 0)
		return -1;
	if (symbol && !symbol_is_code(symbol))
		return error_hint(err, "'%s' is data, not a function", pattern->name);
	if (symbol && pattern->module && !pattern_matches(pattern, symbol->name, symbol->module))
		return error_hint(err, "it is in %s", symbol->module ?: "the core kernel");
	if (symbol)
		return error_hint(err, "the kernel has it, but with no hook for ftrace: "
				       "trace a function that calls it");
	vec_each(function, all) {
		const char *entry = arch_syscall_name(function->name);

		suggest_offer(&near, function->name);
		if (entry)
			suggest_offer(&near, entry);
	}
	if (!pattern->is_glob && suggest_hint(&near, err))
		return -1;
	return error_hint(err, "search with kft list funcs '*PART*'");
}

static char *describe_match(const char *text, const struct function_match *match)
{
	AUTO(strings) struct strings names = {0};
	bool as_typed = true;

	vec_each(function, match) {
		strings_add(&names, (*function)->name);
		as_typed &= strcspn(text, ":") == strlen((*function)->name) &&
			    str_starts(text, (*function)->name);
	}
	if (as_typed && match->len == 1)
		return NULL;
	if (as_typed)
		return str_format("%zu functions are named '%s'; all are chosen", match->len, text);
	strings_sort_unique(&names);
	AUTO(mem) char *list = strings_join(&names, ", ");

	return str_format("'%s' is %s in this kernel", text, list);
}

int functions_match(const struct functions *all, const struct symbols *symbols, const char *text,
		    struct function_match *match, struct error *err)
{
	AUTO(pattern) struct pattern pattern = {0};
	AUTO(symbols) struct symbols loaded = {0};

	*match = (struct function_match){0};
	if (pattern_parse(&pattern, text, err) < 0)
		return -1;
	AUTO(mem) char *entry = str_format("%s%s", host_arch->syscall_prefix, pattern.name);
	bool is_syscall = !pattern.is_glob && str_starts(pattern.name, "sys_");

	add_matches(all, &pattern, match);
	if (is_syscall)
		add_named(all, &pattern, entry, match);
	else if (str_starts(pattern.name, "sys_"))
		prefer_syscalls(all, &pattern, match);
	if (!match->len) {
		/* If kallsyms is unreadable, only aliases and part of the hint are lost. */
		if (!symbols)
			kallsyms_load(&loaded, err);
		symbols = symbols ? symbols : &loaded;
		add_alias(all, symbols, &pattern, is_syscall ? entry : pattern.name, match);
	}
	if (!match->len)
		return no_match(all, symbols, text, &pattern, err);
	if (!pattern.is_glob)
		match->note = describe_match(text, match);
	return 0;
}

void function_match_release(struct function_match *match)
{
	vec_free(match);
	mem_release(&match->note);
}
