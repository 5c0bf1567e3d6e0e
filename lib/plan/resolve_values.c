/*
 * Chooses probes for a graph's arguments and return values, on kernels whose tracer records none.
 * One fprobe covers any number of functions. A kprobe covers one and is slow to arm and remove, so
 * the number of kprobes is limited. For --errors in every function, one breakpoint replaces them.
 */
#include "arch/arch.h"
#include "base/dict.h"
#include "base/pattern.h"
#include "kernel/procfs.h"
#include "kernel/return_hook.h"
#include "kernel/users.h"
#include "plan/budget.h"
#include "probe/sites.h"

/* Past this many patterns, one fprobe on everything is quicker to set up. */
#define MAX_FPROBES 32
#define MAX_ACTIVE_TOTAL 65536
/* The most memory that the kernel's default number of return slots may take. */
#define MAX_DEFAULT_SLOTS_COST ((uint64_t)32 << 20)
/* About how many hooked calls a sleeping thread has open. */
#define SLOTS_PER_THREAD 8
#define MAX_SLOT_POOLS 13
#define BLACKLIST_MARK "_kbl_addr_"

struct candidates {
	VEC(const struct function *);
};

struct selector {
	struct resolved_spec *resolved;
	struct kernel *kernel;
	struct value_probes *probes;
	bool wants_args, wants_results;
};

/* Uses BTF to decide whether the function has arguments and a return value to record. */
static void check_prototype(const struct selector *selector, const char *name, const char *module,
			    bool *args, bool *result)
{
	struct prototype prototype;
	bool is_known =
		kernel_types_prototype(selector->resolved->prober->types, name, module, &prototype);

	*args = selector->wants_args && is_known && prototype.count;
	*result = selector->wants_results && (!is_known || prototype.result.kind != VALUE_VOID);
}

static void add_place(struct value_probes *probes, const char *place, bool args, bool result)
{
	if (args)
		strings_add(&probes->at_entry, place);
	if (result)
		strings_add(&probes->at_return, place);
}

/*
 * Always writes a glob. For a plain name, the kernel checks BTF and refuses $retval if any function
 * of that name returns void.
 */
static void add_fprobe(struct selector *selector, const char *word)
{
	AUTO(pattern) struct pattern pattern = {0};
	bool args = selector->wants_args, result = selector->wants_results;
	struct error ignored;

	if (pattern_parse(&pattern, word, &ignored) < 0)
		return;
	int last = (int)strlen(pattern.name) - 1;
	const struct function *sole =
		functions_find_sole(&selector->kernel->functions, pattern.name);
	AUTO(mem)
	char *glob = is_glob(pattern.name)
			     ? str_dup(pattern.name)
			     : str_format("%.*s[%c]", last, pattern.name, pattern.name[last]);

	if (sole)
		check_prototype(selector, sole->name, sole->module, &args, &result);
	add_place(selector->probes, glob, args, result);
}

/*
 * By default an fprobe has two slots for each function and possible CPU, and each CPU has room for
 * a pointer to every slot: gigabytes on a server. A maxactive avoids that, but is too small for a
 * machine with many sleeping threads. So the functions are split by their last letter among
 * fprobes, which each have their own slots.
 */
static void add_fprobes_everywhere(struct selector *selector)
{
	const struct kernel *kernel = selector->kernel;
	struct value_probes *probes = selector->probes;
	uint64_t slots = 2 * kernel->functions.len * kernel->possible_cpus.len;
	uint64_t wanted = procfs_thread_count() * SLOTS_PER_THREAD / MAX_RETURN_SLOTS + 1;
	int pools = (int)MIN(wanted, MAX_SLOT_POOLS), letters = 'z' - 'a' + 1;

	if (probes->max_active && return_slots_cost(kernel, slots) <= MAX_DEFAULT_SLOTS_COST) {
		probes->max_active = 0;
		probes->default_slots = selector->wants_results ? slots : 0;
	}
	if (!probes->max_active || pools == 1) {
		add_fprobe(selector, "*");
		return;
	}
	add_place(probes, "*", selector->wants_args, false);
	for (int i = 0; i < pools; i++) {
		int first = 'a' + i * letters / pools, last = 'a' + (i + 1) * letters / pools - 1;
		AUTO(mem)
		char *glob = i + 1 < pools ? str_format("*[%c-%c]", first, last)
					   : str_format("*[!a-%c]", first - 1);

		add_place(probes, glob, false, selector->wants_results);
	}
}

static void choose_fprobes(struct selector *selector)
{
	const struct function_set *traced = &selector->resolved->sets[LIST_TRACE];
	struct value_probes *probes = selector->probes;
	bool has_slots = symbols_by_name(&selector->kernel->symbols, "fprobe_exit_handler");
	bool everywhere = !traced->words.len || traced->words.len > MAX_FPROBES;

	vec_each(word, &traced->words)
		everywhere |= !strings_has(&traced->awaited, *word) &&
			      (str_eq(*word, "*") || str_starts(*word, "*:"));
	probes->is_fprobe = true;
	probes->hooks_when_made = has_slots;
	probes->max_active = has_slots ? MAX_RETURN_SLOTS : 0;
	if (everywhere) {
		add_fprobes_everywhere(selector);
		resolved_spec_add_note(
			selector->resolved,
			"this kernel's graph has no values, so a probe on every function takes them; that is slow to start, and slows all tasks (-T narrows it)");
		return;
	}
	vec_each(word, &traced->words)
		if (!strings_has(&traced->awaited, *word))
			add_fprobe(selector, *word);
}

static void add_candidate(const struct selector *selector, struct candidates *list,
			  const struct function *function)
{
	bool args, result;

	check_prototype(selector, function->name, function->module, &args, &result);
	if (args || result)
		vec_push(list, function);
}

static void add_listed(const struct selector *selector, struct candidates *list,
		       enum function_list which)
{
	struct map lines = {0};

	vec_each(line, &selector->resolved->sets[which].lines)
		map_put(&lines, (uint64_t)*line, line);
	vec_each(function, &selector->kernel->functions)
		if (map_get(&lines, function->index))
			add_candidate(selector, list, function);
	map_release(&lines);
}

/* Adds the functions that are named after a system call, such as tcp_setsockopt. */
static void add_syscall_helpers(const struct selector *selector, struct candidates *list)
{
	size_t roots = list->len;

	for (size_t i = 0; i < roots; i++) {
		const char *call = strstr(list->at[i]->name, "_sys_");
		size_t before = list->len;

		vec_each(function, &selector->kernel->functions)
			if (call && str_ends(function->name, call + strlen("_sys")) &&
			    function != list->at[i] && !strstr(function->name, "ia32_"))
				add_candidate(selector, list, function);
		if (list->len > MAX_VALUE_KPROBES)
			list->len = before;
	}
}

/* The slow path, for a name that is ambiguous or may be blacklisted. */
static void add_sites(struct selector *selector, const char *name, bool args, bool result)
{
	AUTO(probe_spec) struct probe_spec spec = {0};
	AUTO(sites) struct sites sites = {0};
	AUTO(strings) struct strings notes = {0};
	struct error ignored;

	if (probe_spec_parse(&spec, name, false, &ignored) < 0 ||
	    sites_in_kernel(&sites, selector->resolved->prober, &spec, NULL, &notes, &ignored) < 0)
		return;
	vec_each(site, &sites) {
		if (!str_eq(site->name, name))
			continue;
		add_place(selector->probes, site->place, args, result);
		strings_add(&selector->probes->functions, name);
	}
}

static void add_kprobes(struct selector *selector, const struct candidates *list)
{
	struct dict uses = {0}; /* how many symbols have each candidate's name */

	vec_each(function, list)
		if (!dict_get(&uses, (*function)->name))
			dict_put(&uses, (*function)->name, mem_zalloc(sizeof(size_t)));
	vec_each(symbol, &selector->kernel->symbols) {
		bool is_mark = str_starts(symbol->name, BLACKLIST_MARK);
		size_t *count = dict_get(&uses, symbol->name + is_mark * strlen(BLACKLIST_MARK));

		if (count)
			++*count;
	}
	vec_each(each, list) {
		const struct function *function = *each;
		const size_t *count = dict_get(&uses, function->name);
		bool args, result;

		check_prototype(selector, function->name, function->module, &args, &result);
		if (count && *count == 1) {
			add_place(selector->probes, function->name, args, result);
			strings_add(&selector->probes->functions, function->name);
		} else {
			add_sites(selector, function->name, args, result);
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
	return error_hint(err, "there is no such limit with fprobes, which need %s",
			  features[FEATURE_FPROBES].needs);
}

static int choose_kprobes(struct selector *selector, struct error *err)
{
	struct resolved_spec *resolved = selector->resolved;
	struct candidates list = {0};

	add_listed(selector, &list, LIST_TRACE);
	size_t traced = list.len;
	bool is_partial = !resolved->sets[LIST_TRACE].words.len || traced > MAX_VALUE_KPROBES;

	if (is_partial) {
		list.len = 0;
		add_listed(selector, &list, LIST_GRAPH);
	}
	size_t roots = list.len;
	bool fits =
		!is_partial || (resolved->sets[LIST_GRAPH].words.len && roots <= MAX_VALUE_KPROBES);

	if (fits && is_partial)
		add_syscall_helpers(selector, &list);
	if (fits)
		add_kprobes(selector, &list);
	AUTO(mem)
	char *note = str_format(
		"this kernel needs a probe for each function's values, so only those of -G%s have them; -T chooses up to %d",
		list.len > roots ? ", and those named after its system calls," : "",
		MAX_VALUE_KPROBES);

	selector->probes->max_active =
		(int)MIN(MAX_RETURN_SLOTS, MAX_ACTIVE_TOTAL / MAX(list.len, 1));
	vec_free(&list);
	if (fits && is_partial)
		resolved_spec_add_note(resolved, note);
	return fits ? 0 : too_many(roots ?: traced, err);
}

static void choose_roots(struct selector *selector)
{
	struct candidates list = {0};

	add_listed(selector, &list, LIST_GRAPH);
	add_kprobes(selector, &list);
	selector->probes->max_active =
		(int)MIN(MAX_RETURN_SLOTS, MAX_ACTIVE_TOTAL / MAX(list.len, 1));
	vec_free(&list);
}

/* Each hit of the breakpoint calls these. Hooked, they would fill the buffer. */
#define BREAKPOINT_HANDLER                                                                     \
	"hw_breakpoint_exceptions_notify perf_bp_event perf_exclude_event perf_swevent_event " \
	"__perf_event_overflow __perf_event_account_interrupt perf_event_output_forward "      \
	"perf_prepare_sample perf_prepare_header __perf_event_header__init_id perf_reg_abi "   \
	"perf_reg_value perf_misc_flags perf_arch_misc_flags perf_output_begin_forward "       \
	"perf_output_sample perf_output_sample_regs perf_output_copy perf_output_end "         \
	"perf_output_put_handle __rcu_read_lock __rcu_read_unlock"
/* These run as an interrupt ends, and would look like callees of the function that it hit. */
#define INTERRUPT_TAIL "__do_softirq handle_softirqs idle_cpu"

/* Unhooks the functions of that name. Unlike -g, this still traces their callees. */
static void unhook(struct selector *selector, const char *name)
{
	struct function_set *set = &selector->resolved->sets[LIST_NOTRACE];
	const struct function *function = functions_find_sole(&selector->kernel->functions, name);

	if (!function || strings_has(&set->words, function->name) ||
	    strings_has(&selector->resolved->filter.roots, function->name))
		return;
	strings_add(&set->words, function->name);
	vec_push(&set->lines, (int)function->index);
}

/* Leaves out work that costs many traps and can give no error. */
static void skip_needless_calls(struct selector *selector, const struct spec *spec)
{
	struct resolved_spec *resolved = selector->resolved;
	AUTO(strings) struct strings names = {0};

	strings_split(&names, BREAKPOINT_HANDLER " " INTERRUPT_TAIL, " ");
	if (spec->syscalls.on && !spec->functions[LIST_GRAPH].len) {
		strings_addf(&names, "%ssys_exit", host_arch->syscall_prefix);
		strings_addf(&names, "%ssys_exit_group", host_arch->syscall_prefix);
	}
	vec_each(name, &names)
		unhook(selector, *name);
	/* Where the breakpoint's trap is no NMI, its calls would look like those of the task. */
	vec_each(function, &selector->kernel->functions)
		if (host_arch->traps_are_traced &&
		    glob_matches_any(host_arch->probe_traps, function->name))
			strings_add(&resolved->sets[LIST_NOGRAPH].words, function->name);
	/* An exec makes calls for each page that it frees. The caller has no value to spoil. */
	if (functions_find_sole(&selector->kernel->functions, "exit_mmap") &&
	    !strings_has(&resolved->filter.roots, "exit_mmap"))
		strings_add(&resolved->sets[LIST_NOGRAPH].words, "exit_mmap");
	resolved->filter.no_interrupts = true;
}

static bool is_graph_running(const struct kernel *kernel)
{
	AUTO(buffer_uses) struct buffer_uses uses = {0};
	struct error ignored;
	bool is_running = buffers_survey(&kernel->fs, &uses, &ignored) < 0;

	vec_each(use, &uses)
		is_running |= str_eq(use->tracer, "function_graph");
	return is_running;
}

/*
 * The breakpoint cannot serve -g, whose functions leave a sample with no record and so spoil their
 * caller's value, nor --overwrite, as its buffer keeps the oldest. It would also trap the returns
 * of any other graph. A script cannot set it, so --dry-run keeps the probes where they can serve.
 */
static bool choose_breakpoint(struct selector *selector, const struct spec *spec)
{
	struct resolved_spec *resolved = selector->resolved;
	const struct function_set *sets = resolved->sets;

	if (!spec->calltree.errors || selector->wants_args || spec_overwrites_in_kernel(spec) ||
	    (spec->dry_run && !spec->syscalls.on) || sets[LIST_TRACE].words.len ||
	    sets[LIST_NOGRAPH].words.len ||
	    (!sets[LIST_GRAPH].words.len && !target_is_narrow(&spec->target)) ||
	    is_graph_running(selector->kernel) ||
	    !(selector->probes->return_hook = return_hook_find(selector->kernel)))
		return false;
	skip_needless_calls(selector, spec);
	resolved_spec_add_note(
		resolved,
		"every kernel function is hooked until this run ends, which slows the whole machine, and the traced calls most");
	return true;
}

/* On Linux 6.15 to 6.18, an entry has its caller or its arguments, but not both. */
static bool graph_records_args(const struct kernel *kernel, const struct spec *spec)
{
	const struct format *with_caller =
		formats_by_name(kernel->formats, "ftrace", "fgraph_retaddr_entry");

	if (!kernel_has_option(kernel, "funcgraph-args"))
		return false;
	if (!with_caller || format_field(with_caller, "args"))
		return true;
	return !spec->graph.retaddr;
}

int resolve_values(struct resolved_spec *resolved, struct kernel *kernel, const struct spec *spec,
		   struct error *err)
{
	resolved->values.graph_has_args = spec->graph.args && graph_records_args(kernel, spec);
	struct selector selector = {
		.resolved = resolved,
		.kernel = kernel,
		.probes = &resolved->values,
		.wants_args = spec->graph.args && !resolved->values.graph_has_args,
		.wants_results =
			spec->graph.retval && !kernel_has_option(kernel, "funcgraph-retval"),
	};

	if (spec->calltree.errors && !kernel_has_btf())
		return feature_refuse(FEATURE_BTF, "tell errors from other values", err);
	if (spec->graph.args && !kernel_has_btf())
		return feature_refuse(FEATURE_BTF, "show arguments", err);
	if ((!selector.wants_args && !selector.wants_results) || choose_breakpoint(&selector, spec))
		return 0;
	if (!resolved->prober)
		resolved->prober = prober_new(kernel);
	bool has_fprobes = kernel_has(kernel, FEATURE_FPROBES);

	if (!has_fprobes && !kernel_has(kernel, FEATURE_KPROBES))
		return feature_refuse(FEATURE_KPROBES, "take a graph's values", err);
	if (selector.wants_args && !kernel_has(kernel, FEATURE_ARGS))
		return feature_refuse(FEATURE_ARGS, "show arguments", err);
	if (spec->graph.retval_of_roots &&
	    resolved->sets[LIST_GRAPH].lines.len <= MAX_VALUE_KPROBES && !selector.wants_args)
		choose_roots(&selector);
	else if (has_fprobes)
		choose_fprobes(&selector);
	else if (choose_kprobes(&selector, err) < 0)
		return -1;
	strings_sort_unique(&resolved->values.at_entry);
	strings_sort_unique(&resolved->values.at_return);
	resolved->filter.hide_probes |= value_probes_exist(&resolved->values);
	return 0;
}
