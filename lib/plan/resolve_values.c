/*
 * The part of a resolved spec that concerns a graph's arguments and return values, where the tracer
 * takes none. An fprobe covers any number of functions at once. A kprobe covers one, and each takes
 * the kernel a while to arm and remove, so a kernel with only those gets a bounded set.
 */
#include "base/dict.h"
#include "base/pattern.h"
#include "plan/resolved_spec.h"
#include "probe/sites.h"

/* Past this many patterns, one fprobe on everything is quicker to set up. */
#define MAX_FPROBES 32
/* Slots for calls that are under way. The kernel's default has room for a few sleeping callers. */
#define MOST_ACTIVE 4096
#define ACTIVE_IN_ALL 65536
/* An fprobe that has slots at all gets two for each function and CPU, which is plenty from here. */
#define MANY_FUNCTIONS 1024
#define BLACKLIST_MARK "_kbl_addr_"

struct candidates {
	VEC(const struct function *);
};

struct chooser {
	struct resolved_spec *resolved;
	struct kernel *kernel;
	struct value_probes *probes;
	bool wants_args, wants_results;
};

/* Whether it has arguments to show, and whether a result. */
static void ask_types(const struct chooser *chooser, const char *name, const char *module,
		      bool *args, bool *result)
{
	struct prototype prototype;
	bool is_known =
		kernel_types_prototype(&chooser->resolved->prober->types, name, module, &prototype);

	*args = chooser->wants_args && is_known && prototype.count;
	*result = chooser->wants_results && (!is_known || prototype.result.kind != VALUE_VOID);
}

static void add_place(struct value_probes *probes, const char *place, bool args, bool result)
{
	if (args)
		strings_add(&probes->at_entry, place);
	if (result)
		strings_add(&probes->at_return, place);
}

/* Given a plain name, the kernel would consult BTF, and refuse $retval if any namesake is void. */
static void add_fprobe(struct chooser *chooser, const char *word)
{
	AUTO(pattern) struct pattern pattern = {0};
	bool args = chooser->wants_args, result = chooser->wants_results;
	struct error ignored;

	if (pattern_parse(&pattern, word, &ignored) < 0)
		return;
	int last = (int)strlen(pattern.name) - 1;
	const struct function *sole =
		functions_find_sole(&chooser->kernel->functions, pattern.name);
	AUTO(mem)
	char *glob = is_glob(pattern.name)
			     ? str_dup(pattern.name)
			     : str_format("%.*s[%c]", last, pattern.name, pattern.name[last]);

	if (sole)
		ask_types(chooser, sole->name, sole->module, &args, &result);
	add_place(chooser->probes, glob, args, result);
}

static void choose_fprobes(struct chooser *chooser)
{
	const struct function_set *hooked = &chooser->resolved->sets[LIST_TRACE];
	struct value_probes *probes = chooser->probes;
	bool has_slots = symbols_by_name(&chooser->kernel->symbols, "fprobe_exit_handler");
	bool everywhere = !hooked->words.len || hooked->words.len > MAX_FPROBES;

	vec_each(word, &hooked->words)
		everywhere |= !strings_has(&hooked->awaited, *word) &&
			      (str_eq(*word, "*") || str_starts(*word, "*:"));
	probes->is_fprobe = true;
	if (everywhere) {
		add_fprobe(chooser, "*");
		resolved_spec_add_note(
			chooser->resolved,
			"this kernel's graph has no values, so a probe on every function takes them; that is slow to start, and slows all tasks (-T narrows it)");
		return;
	}
	vec_each(word, &hooked->words)
		if (!strings_has(&hooked->awaited, *word))
			add_fprobe(chooser, *word);
	if (has_slots && hooked->lines.len < MANY_FUNCTIONS)
		probes->max_active = MOST_ACTIVE;
}

static void add_candidate(const struct chooser *chooser, struct candidates *list,
			  const struct function *function)
{
	bool args, result;

	ask_types(chooser, function->name, function->module, &args, &result);
	if (args || result)
		vec_push(list, function);
}

static void add_listed(const struct chooser *chooser, struct candidates *list,
		       enum function_list which)
{
	struct map lines = {0};

	vec_each(line, &chooser->resolved->sets[which].lines)
		map_put(&lines, (uint64_t)*line, line);
	vec_each(function, &chooser->kernel->functions)
		if (map_get(&lines, function->index))
			add_candidate(chooser, list, function);
	map_release(&lines);
}

/* A system call goes down through functions that are named after it, as tcp_setsockopt is. */
static void add_namesakes(const struct chooser *chooser, struct candidates *list)
{
	size_t roots = list->len;

	for (size_t i = 0; i < roots; i++) {
		const char *call = strstr(list->at[i]->name, "_sys_");
		size_t before = list->len;

		vec_each(function, &chooser->kernel->functions)
			if (call && str_ends(function->name, call + strlen("_sys")) &&
			    function != list->at[i] && !strstr(function->name, "ia32_"))
				add_candidate(chooser, list, function);
		if (list->len > MAX_VALUE_KPROBES)
			list->len = before;
	}
}

/* The long way, for a name that is ambiguous or that kprobes may refuse. */
static void add_sites(struct chooser *chooser, const char *name, bool args, bool result)
{
	AUTO(probe_spec) struct probe_spec spec = {0};
	AUTO(sites) struct sites sites = {0};
	AUTO(strings) struct strings notes = {0};
	struct error ignored;

	if (probe_spec_parse(&spec, name, false, &ignored) < 0 ||
	    sites_in_kernel(&sites, chooser->resolved->prober, &spec, NULL, &notes, &ignored) < 0)
		return;
	vec_each(site, &sites) {
		if (!str_eq(site->name, name))
			continue;
		add_place(chooser->probes, site->place, args, result);
		strings_add(&chooser->probes->functions, name);
	}
}

static void add_kprobes(struct chooser *chooser, const struct candidates *list)
{
	struct dict uses = {0}; /* how many symbols have each candidate's name */

	vec_each(function, list)
		if (!dict_get(&uses, (*function)->name))
			dict_put(&uses, (*function)->name, mem_zalloc(sizeof(size_t)));
	vec_each(symbol, &chooser->kernel->symbols) {
		bool is_mark = str_starts(symbol->name, BLACKLIST_MARK);
		size_t *count = dict_get(&uses, symbol->name + is_mark * strlen(BLACKLIST_MARK));

		if (count)
			++*count;
	}
	vec_each(each, list) {
		const struct function *function = *each;
		const size_t *count = dict_get(&uses, function->name);
		bool args, result;

		ask_types(chooser, function->name, function->module, &args, &result);
		if (count && *count == 1) {
			add_place(chooser->probes, function->name, args, result);
			strings_add(&chooser->probes->functions, function->name);
		} else {
			add_sites(chooser, function->name, args, result);
		}
	}
	dict_release_values(&uses);
}

static int too_many(size_t count, struct error *err)
{
	if (count)
		error_fill(
			err, E2BIG, STATUS_FAILURE,
			"cannot take the values of %zu functions: this kernel needs a probe for each",
			count);
	else
		error_fill(
			err, E2BIG, STATUS_FAILURE,
			"cannot take the values of every function: this kernel needs a probe for each");
	error_add_hint(err, "name at most %d with -T, or a root with -G, such as -G sys_openat",
		       MAX_VALUE_KPROBES);
	return error_hint(err, "a kernel with CONFIG_FPROBE_EVENTS has no such limit");
}

static int choose_kprobes(struct chooser *chooser, struct error *err)
{
	struct resolved_spec *resolved = chooser->resolved;
	struct candidates list = {0};

	add_listed(chooser, &list, LIST_TRACE);
	size_t hooked = list.len;
	bool is_partial = !resolved->sets[LIST_TRACE].words.len || hooked > MAX_VALUE_KPROBES;

	if (is_partial) {
		list.len = 0;
		add_listed(chooser, &list, LIST_GRAPH);
	}
	size_t roots = list.len;
	bool fits =
		!is_partial || (resolved->sets[LIST_GRAPH].words.len && roots <= MAX_VALUE_KPROBES);

	if (fits && is_partial)
		add_namesakes(chooser, &list);
	if (fits)
		add_kprobes(chooser, &list);
	AUTO(mem)
	char *note = str_format(
		"this kernel needs a probe for each function's values, so only those of -G%s have them; -T chooses up to %d",
		list.len > roots ? ", and those named after its system calls," : "",
		MAX_VALUE_KPROBES);

	chooser->probes->max_active = (int)MIN(MOST_ACTIVE, ACTIVE_IN_ALL / MAX(list.len, 1));
	vec_free(&list);
	if (fits && is_partial)
		resolved_spec_add_note(resolved, note);
	return fits ? 0 : too_many(roots ?: hooked, err);
}

static int cannot(const char *spec, const char *config, struct error *err)
{
	error_fill(err, ENOSYS, STATUS_FAILURE, "cannot %s: this kernel lacks %s", spec, config);
	return error_hint(err, "leave the option out, or boot a kernel that has it");
}

int resolve_values(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	struct chooser chooser = {
		.resolved = resolved,
		.kernel = kernel,
		.probes = &resolved->values,
		.wants_args = spec->graph.args && !kernel_has_option(kernel, "funcgraph-args"),
		.wants_results =
			spec->graph.retval && !kernel_has_option(kernel, "funcgraph-retval"),
	};

	if (spec->why.errors && !kernel_has_btf())
		return cannot("tell errors from other values", "CONFIG_DEBUG_INFO_BTF", err);
	if (chooser.wants_args && !kernel_has_btf())
		return cannot("show arguments", "CONFIG_DEBUG_INFO_BTF", err);
	if (!chooser.wants_args && !chooser.wants_results)
		return 0;
	if (!resolved->prober)
		resolved->prober = prober_new(kernel);
	bool has_fprobes = prober_has(resolved->prober, FEATURE_FPROBES);

	if (!has_fprobes && !prober_has(resolved->prober, FEATURE_KPROBES))
		return cannot("take a graph's values", "CONFIG_KPROBE_EVENTS", err);
	if (chooser.wants_args && !prober_has(resolved->prober, FEATURE_ARGS))
		return cannot("show arguments", "$argN in probes", err);
	if (has_fprobes)
		choose_fprobes(&chooser);
	else if (choose_kprobes(&chooser, err) < 0)
		return -1;
	strings_sort_unique(&resolved->values.at_entry);
	strings_sort_unique(&resolved->values.at_return);
	resolved->filter.hide_probes |= value_probes_exist(&resolved->values);
	return 0;
}
