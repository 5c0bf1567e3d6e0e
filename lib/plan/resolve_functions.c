/* Resolves a spec's function patterns to the kernel's four filter lists. */
#include "base/pattern.h"
#include "kernel/modules.h"
#include "plan/resolved_spec.h"
#include "plan/syscall_format.h"
#include "spec/patterns.h"

struct selector {
	struct resolved_spec *resolved;
	struct kernel *kernel;
	uint8_t *lists; /* for each function, a bit for each list that has it */
};

static bool in_list(const struct selector *selector, size_t function, enum function_list list)
{
	return selector->lists[function] & 1U << list;
}

static bool is_graph_list(enum function_list list)
{
	return list == LIST_GRAPH || list == LIST_NOGRAPH;
}

static void add_name(struct strings *words, const struct function *function, bool with_module)
{
	if (with_module && function->module)
		strings_addf(words, "%s:mod:%s", function->name, function->module);
	else
		strings_add(words, function->name);
}

/* The kernel's globs differ from the shell's in brackets, and its graph lists lack :mod:. */
static bool kernel_accepts_glob(const struct pattern *pattern, enum function_list list)
{
	if (!pattern->is_glob || strpbrk(pattern->name, "[\\"))
		return false;
	return !pattern->module || (!is_graph_list(list) && !is_glob(pattern->module));
}

static void add_match(struct selector *selector, enum function_list list,
		      const struct pattern *pattern, const struct function_match *match)
{
	struct function_set *set = &selector->resolved->sets[list];
	bool as_glob = !match->are_syscalls && kernel_accepts_glob(pattern, list);

	if (as_glob)
		add_name(&set->words, &(struct function){pattern->name, pattern->module, 0, NULL},
			 true);
	vec_each(at, match) {
		const struct function *function = *at;
		size_t number = (size_t)(function - selector->kernel->functions.at);

		if (in_list(selector, number, list))
			continue;
		selector->lists[number] |= (uint8_t)(1U << list);
		vec_push(&set->lines, (int)function->index);
		set->in_modules |= function->module != NULL;
		if (!as_glob)
			add_name(&set->words, function, pattern->module && !is_graph_list(list));
	}
}

/* The kernel caches a :mod: filter for an absent module, and applies it when that loads. */
static bool defer_to_module_load(struct selector *selector, enum function_list list,
				 const struct pattern *pattern)
{
	struct function_set *set = &selector->resolved->sets[list];

	if (is_graph_list(list) || !pattern->module || module_is_loaded(pattern->module) ||
	    !module_is_installed(pattern->module) || strchr("!0123456789", pattern->name[0]) ||
	    strchr(pattern->name, ':'))
		return false;
	AUTO(mem)
	char *note = str_format("module '%s' is not loaded; it is %s once it loads",
				pattern->module, list == LIST_TRACE ? "traced" : "left out");

	strings_addf(&set->words, "%s:mod:%s", pattern->name, pattern->module);
	strings_add(&set->awaited, *vec_last(&set->words));
	resolved_spec_add_note(selector->resolved, note);
	return true;
}

static int add_pattern(struct selector *selector, enum function_list list, const char *text,
		       struct error *err)
{
	const struct kernel *kernel = selector->kernel;
	struct stored_filter *filter = &selector->resolved->filter;
	AUTO(pattern) struct pattern pattern = {0};
	AUTO(function_match) struct function_match match = {0};

	if (pattern_parse(&pattern, text, err) < 0)
		return -1;
	if (functions_match(&kernel->functions, kernel->symbols.len ? &kernel->symbols : NULL, text,
			    &match, err) < 0)
		return defer_to_module_load(selector, list, &pattern) ? 0 : -1;
	if (match.note)
		resolved_spec_add_note(selector->resolved, match.note);
	add_match(selector, list, &pattern, &match);
	if (!is_graph_list(list))
		return 0;
	struct strings *in_kft = list == LIST_GRAPH ? &filter->roots : &filter->skips;
	bool as_glob = pattern.is_glob && !match.are_syscalls;

	if (as_glob)
		strings_add(in_kft, text);
	for (size_t i = 0; !as_glob && i < match.len; i++)
		add_name(in_kft, match.at[i], pattern.module);
	/* The kernel can start or stop a graph only at a function that it traces. */
	if (selector->resolved->sets[LIST_TRACE].words.len)
		add_match(selector, LIST_TRACE, &pattern, &match);
	return 0;
}

/* If no function is selected, the graph's roots are the recorded system calls. */
static int add_syscall_roots(struct selector *selector, const struct syscall_set *set,
			     struct error *err)
{
	if (syscall_set_is_all(set))
		return add_pattern(selector, LIST_GRAPH, "__*_sys_*", err);
	struct strings notes = selector->resolved->notes;
	struct syscall_numbers numbers = syscall_numbers(false);

	/* The user did not type these names, so discard the notes about them. */
	selector->resolved->notes = (struct strings){0};
	vec_each(call, &numbers) {
		AUTO(mem) char *entry = str_format("sys_%s", syscall_kernel_name(call->name));

		/* Ignore a failure: this kernel may not have the system call. */
		if (syscall_set_has(set, call->name))
			add_pattern(selector, LIST_GRAPH, entry, err);
	}
	vec_free(&numbers);
	strings_release(&selector->resolved->notes);
	selector->resolved->notes = notes;
	if (selector->resolved->sets[LIST_GRAPH].words.len)
		return 0;
	error_fill(err, ENOENT, STATUS_FAILURE,
		   "this kernel has no function to graph for those calls");
	return error_hint(err, "choose some with -G, or record the calls alone with '-t nop'");
}

/*
 * A uprobe's hit is recorded inside the kernel's handling of its trap, so those calls would
 * straddle the start or end of the program's call. A kernel has only some of these functions.
 */
static void hide_uprobe_traps(struct selector *selector)
{
	static const char *const trees[] = {"uprobe_notify_resume",
					    "__x64_sys_uretprobe",
					    "__x64_sys_uprobe",
					    "notify_die",
					    "arch_uprobe_exception_notify",
					    "kprobe_exceptions_notify",
					    "hw_breakpoint_exceptions_notify",
					    "fpregs_assert_state_consistent"};
	static const char *const callers[] = {"exit_to_user_mode_prepare", "exit_to_user_mode_loop",
					      "x64_sys_call", "do_notify_resume"};
	struct strings notes = selector->resolved->notes;
	struct error ignored;

	selector->resolved->notes = (struct strings){0};
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		add_pattern(selector, LIST_NOTRACE, callers[i], &ignored);
	for (size_t i = 0; !selector->resolved->sets[LIST_TRACE].words.len && i < ARRAY_SIZE(trees);
	     i++)
		add_pattern(selector, LIST_NOGRAPH, trees[i], &ignored);
	strings_release(&selector->resolved->notes);
	selector->resolved->notes = notes;
}

/* The tracer's own timestamps would show as calls. A user who names the function still gets it. */
static void hide_clock_reads(struct selector *selector, const struct spec *spec)
{
	const char *name = host_arch->clock_read;
	struct error ignored;

	if (name && functions_find_sole(&selector->kernel->functions, name) &&
	    !strings_has(&spec->functions[LIST_TRACE], name) &&
	    !strings_has(&spec->functions[LIST_GRAPH], name))
		add_pattern(selector, LIST_NOTRACE, name, &ignored);
}

static int nothing_left(struct error *err, const char *cause)
{
	error_fill(err, EINVAL, STATUS_USAGE, "nothing is left to trace: %s", cause);
	return error_hint(err, "narrow the patterns that leave functions out");
}

static int check_lists(const struct selector *selector, const struct spec *spec, struct error *err)
{
	const struct function_set *sets = selector->resolved->sets;
	size_t traced = 0, roots = 0;

	for (size_t i = 0; i < selector->kernel->functions.len; i++) {
		if (in_list(selector, i, LIST_NOTRACE) || in_list(selector, i, LIST_NOGRAPH))
			continue;
		traced += !sets[LIST_TRACE].words.len || in_list(selector, i, LIST_TRACE);
		roots += in_list(selector, i, LIST_GRAPH);
	}
	if (sets[LIST_GRAPH].words.len && !roots)
		return nothing_left(err, "-N or -g leaves out every -G function");
	if (!traced && !sets[LIST_TRACE].awaited.len)
		return nothing_left(err, "-N or -g leaves out every function");
	if (spec->tracer != TRACER_FUNCTION || traced <= MAX_STACK_FUNCTIONS ||
	    !(spec->kernel_stacks || spec->function_stacks))
		return 0;
	error_fill(err, E2BIG, STATUS_FAILURE, "stacks at %zu functions would stall the machine",
		   traced);
	return error_hint(err, "narrow -T to at most %d functions", MAX_STACK_FUNCTIONS);
}

/* Stacks are taken at the graph's roots, and at the -T functions if there are few of them. */
static int list_stack_functions(const struct selector *selector, struct error *err)
{
	struct resolved_spec *resolved = selector->resolved;
	bool has_roots = resolved->sets[LIST_GRAPH].words.len;
	bool roots_only = has_roots && resolved->sets[LIST_TRACE].lines.len > MAX_STACK_PROBES;

	for (size_t i = 0; i < selector->kernel->functions.len; i++)
		if ((in_list(selector, i, LIST_GRAPH) ||
		     (!roots_only && in_list(selector, i, LIST_TRACE))) &&
		    !in_list(selector, i, LIST_NOTRACE) && !in_list(selector, i, LIST_NOGRAPH))
			strings_add(&resolved->filter.stacked,
				    selector->kernel->functions.at[i].name);
	if (resolved->sets[LIST_TRACE].awaited.len)
		resolved_spec_add_note(
			resolved,
			"these stacks need probes, so a module that loads later gets none");
	if (roots_only)
		resolved_spec_add_note(
			resolved, "-T has too many functions for stacks, so only -G's get them");
	if (resolved->filter.stacked.len <= MAX_STACK_PROBES)
		return 0;
	error_fill(err, E2BIG, STATUS_FAILURE, "these stacks would need probes on %zu functions",
		   resolved->filter.stacked.len);
	return error_hint(err, "narrow %s to at most %d", has_roots ? "-G" : "-T",
			  MAX_STACK_PROBES);
}

static int probe_roots(const struct selector *selector, const struct spec *spec, struct error *err)
{
	enum function_list list = spec->functions[LIST_GRAPH].len ? LIST_GRAPH : LIST_TRACE;
	AUTO(strings) struct strings roots = {0};

	if (patterns_in_programs(&spec->functions[list]) &&
	    !selector->resolved->sets[list].words.len)
		return 0;
	for (size_t i = 0; i < selector->kernel->functions.len; i++)
		if (in_list(selector, i, list) && !in_list(selector, i, LIST_NOTRACE) &&
		    !in_list(selector, i, LIST_NOGRAPH))
			strings_add(&roots, selector->kernel->functions.at[i].name);
	strings_sort_unique(&roots);
	return resolve_where(selector->resolved, selector->kernel, spec, &roots, err);
}

int resolve_functions(struct resolved_spec *resolved, struct kernel *kernel,
		      const struct spec *spec, struct error *err)
{
	static const enum function_list order[] = {LIST_TRACE, LIST_NOTRACE, LIST_GRAPH,
						   LIST_NOGRAPH};

	/* Only a graph needs kallsyms for planning. Other runs load it while the set-up waits. */
	if (kernel_load_functions(kernel, spec->tracer == TRACER_GRAPH, err) < 0)
		return -1;
	AUTO(mem) uint8_t *lists = mem_zalloc(kernel->functions.len);
	struct selector selector = {resolved, kernel, lists};
	bool follows_syscalls = spec->syscalls.on && !spec->functions[LIST_GRAPH].len &&
				!spec->functions[LIST_TRACE].len;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		vec_each(text, &spec->functions[order[i]])
			if (!pattern_program(*text) &&
			    add_pattern(&selector, order[i], *text, err) < 0)
				return -1;
	hide_clock_reads(&selector, spec);
	if (resolved->filter.has_program_calls)
		hide_uprobe_traps(&selector);
	if (follows_syscalls && spec->tracer == TRACER_GRAPH &&
	    add_syscall_roots(&selector, &spec->syscalls.set, err) < 0)
		return -1;
	for (size_t list = 0; list < LIST_COUNT; list++)
		strings_sort_unique(&resolved->sets[list].words);
	if (check_lists(&selector, spec, err) < 0 ||
	    (spec_probes_roots(spec) && probe_roots(&selector, spec, err) < 0))
		return -1;
	if (spec->explain.on ||
	    (!spec->user_stacks && (spec->tracer != TRACER_GRAPH || !spec->kernel_stacks)))
		return 0;
	/* In that case the system call events carry the stacks. */
	if (follows_syscalls)
		return 0;
	return list_stack_functions(&selector, err) < 0
		       ? -1
		       : resolve_stack_probes(resolved, kernel, err);
}
