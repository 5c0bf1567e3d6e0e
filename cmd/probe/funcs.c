#include "base/dict.h"
#include "base/pattern.h"
#include "cmd/cli/complete.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"
#include "cmd/probe/markers.h"
#include "cmd/probe/verbs.h"
#include "elf/binary_match.h"
#include "elf/spelling.h"
#include "kernel/kernel.h"

#define MODULE_MARK ":mod:"

/* The kprobe blacklist is in debugfs, which may not be mounted, but each entry has a symbol. */
static void find_blacklisted(const struct symbols *symbols, struct strings *names)
{
	static const char mark[] = "_kbl_addr_";

	vec_each(symbol, symbols)
		if (str_starts(symbol->name, mark))
			strings_add(names, symbol->name + strlen(mark));
}

static int add_kernel_matches(const struct kernel *kernel, const struct strings *barred,
			      const char *pattern, const char *module, struct strings *names,
			      struct error *err)
{
	AUTO(function_match) struct function_match match = {0};
	AUTO(mem) char *text = module ? str_format("%s" MODULE_MARK "%s", pattern, module) : NULL;
	size_t before = names->len;

	if (functions_match(&kernel->functions, &kernel->symbols, text ?: pattern, &match, err) < 0)
		return -1;
	if (match.note)
		note("%s", match.note);
	vec_each(found, &match)
		if (!strings_has(barred, (*found)->name))
			strings_addf(names, "%s\n%s", (*found)->name, (*found)->module ?: "");
	if (names->len > before)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "all that '%s' matches is blacklisted for probes",
		   pattern);
	return error_hint(err, "probe a caller, or use: kft ftrace -T '%s'", pattern);
}

/* Each name is followed by a newline and its module. */
static int find_in_kernel(const struct strings *patterns, const char *module, struct strings *names,
			  struct error *err)
{
	AUTO(kernel) struct kernel kernel = KERNEL_INIT;
	AUTO(strings) struct strings barred = {0};

	if (kernel_open(&kernel, globals.tracefs, err) < 0 ||
	    kernel_load_functions(&kernel, true, err) < 0)
		return -1;
	find_blacklisted(&kernel.symbols, &barred);
	vec_each(pattern, patterns)
		if (add_kernel_matches(&kernel, &barred, *pattern, module, names, err) < 0)
			return -1;
	return 0;
}

static int add_binary_named(const struct binary *binary, const char *name, struct strings *names,
			    struct error *err)
{
	AUTO(binary_match) struct binary_match match = {0};

	if (binary_match(binary, name, &match, err) < 0)
		return -1;
	vec_each(found, &match)
		strings_add(names, (*found)->name);
	return 0;
}

static int add_binary_matches(const struct binary *binary, const char *glob, struct strings *names,
			      struct error *err)
{
	size_t before = names->len;

	vec_each(function, &binary->functions) {
		AUTO(mem) char *bare = str_ndup(function->name, strcspn(function->name, "@"));
		AUTO(mem) char *demangled = symbol_demangle(function->name);

		if (function->type == STT_FUNC &&
		    (glob_matches(glob, demangled) || glob_matches(glob, bare) ||
		     glob_matches(glob, function->name) || spelling_is_short(glob, function->name)))
			strings_add(names, function->name);
	}
	if (names->len > before)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE, "no function in %s matches '%s'", binary->path,
		   glob);
	return error_hint(
		err, binary->is_stripped && !binary->go.count
			     ? "it is stripped, so only the functions that it exports have names"
			     : "this lists only its own functions; 'ldd' shows its libraries");
}

static int find_in_binary(const struct strings *patterns, const char *path, struct strings *names,
			  struct error *err)
{
	AUTO(binary) struct binary binary = {0};

	if (binary_open(&binary, path, err) < 0)
		return -1;
	if (str_eq(patterns->at[0], "*") && section_find(binary.file.elf, ".note.stapsdt", NULL))
		note("it also has USDT markers, which the pattern 'usdt:*' lists");
	vec_each(pattern, patterns)
		if ((is_glob(*pattern) ? add_binary_matches : add_binary_named)(&binary, *pattern,
										names, err) < 0)
			return -1;
	return 0;
}

/* Replaces each symbol with its demangled name or, if it is overloaded, its signature. */
static void spell_shortest(struct strings *symbols)
{
	AUTO(dict) struct dict owners = {0};
	AUTO(strings) struct strings spellings = {0};

	vec_each(symbol, symbols) {
		vec_push(&spellings, symbol_demangle(*symbol));
		vec_push(&spellings, symbol_signature(*symbol));
		/* A spelling that two symbols have gets the dictionary as its owner. */
		for (size_t i = spellings.len - 2; i < spellings.len; i++) {
			void *owner = dict_get(&owners, spellings.at[i]);

			if (!symbol_is_clone(*symbol) && !strstr(*symbol, ".cold"))
				dict_put(&owners, spellings.at[i],
					 owner && owner != symbol ? (void *)&owners : symbol);
		}
	}
	for (size_t i = 0; i < spellings.len / 2; i++) {
		char **symbol = &symbols->at[i];
		bool is_alone = dict_get(&owners, spellings.at[2 * i]) == symbol;
		const char *spelling = spellings.at[2 * i + !is_alone];

		if (str_starts(*symbol, spelling) || strstr(*symbol, ".cold"))
			continue;
		free(*symbol);
		*symbol = str_dup(spelling);
	}
	strings_sort_unique(symbols);
}

static int print_functions(struct strings *symbols, enum table_format format)
{
	bool is_text = format == TABLE_TEXT;
	const struct column columns[] = {
		{.key = "func"}, {.key = is_text ? NULL : "name"}, {.key = "signature"}, {0}};
	struct writer out = pager_open();
	AUTO(table) struct table table = {.columns = columns, .format = format, .out = &out};

	strings_sort_unique(symbols);
	if (is_text)
		spell_shortest(symbols);
	vec_each(symbol, symbols) {
		AUTO(mem) char *name = is_text ? NULL : symbol_demangle(*symbol);
		AUTO(mem) char *signature = is_text ? NULL : symbol_signature(*symbol);

		if (table_add(&table, (union cell[]){{*symbol}, {name}, {signature}}) < 0)
			break;
	}
	table_finish(&table);
	return pager_close(&out);
}

/* The text format prints only the name, as written in a spec. */
static int print_names(struct strings *names, const struct probe_options *options)
{
	bool has_module = options->format != TABLE_TEXT;
	const struct column columns[] = {
		{.key = "func"}, {.key = has_module ? "module" : NULL}, {0}};
	struct writer out = pager_open();
	AUTO(table)
	struct table table = {.columns = columns, .format = options->format, .out = &out};
	const char *last = "";

	strings_sort_unique(names);
	vec_each(entry, names) {
		char *module = *entry;
		const char *name = strsep(&module, "\n");

		if ((has_module || !str_eq(name, last)) &&
		    table_add(&table, (union cell[]){{name}, {module && *module ? module : NULL}}) <
			    0)
			break;
		last = name;
	}
	table_finish(&table);
	return pager_close(&out);
}

int probe_funcs(const struct probe_options *options)
{
	AUTO(strings) struct strings patterns = {0};
	AUTO(strings) struct strings names = {0};
	struct error err;

	if (!options->binary)
		probe_patterns(&options->words, &patterns);
	for (size_t i = 0; options->binary && i < options->words.len; i++)
		names_split(&patterns, options->words.at[i]);
	if (options->binary && patterns.len && str_starts(patterns.at[0], "usdt:"))
		return markers_list(options->binary, &patterns, options->format);
	if (!patterns.len)
		strings_add(&patterns, "*");
	if ((options->binary ? find_in_binary(&patterns, options->binary, &names, &err)
			     : find_in_kernel(&patterns, options->module, &names, &err)) < 0)
		return fail(&err);
	return options->binary ? print_functions(&names, options->format)
			       : print_names(&names, options);
}

void complete_loaded_modules(struct completions *all)
{
	AUTO(mem) char *text = file_read(AT_FDCWD, "/proc/modules");

	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
		completions_offer(all, strsep(&line, " "), NULL);
}
