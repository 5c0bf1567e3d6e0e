/* Finds a function in kallsyms, and explains in advance why the kernel would refuse a kprobe. */
#include <inttypes.h>

#include "arch/arch.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "kernel/modules.h"
#include "probe/sites.h"

#define MAX_LISTED 8

struct search {
	VEC(const struct symbol *);
	const struct kernel *kernel;
	const struct symbols *symbols;
	const struct probe_spec *spec;
	char *module;
	uint64_t offset;
	const struct symbol *text_end; /* or NULL */
	struct error *err;
};

#define refuse(search, ...) \
	spec_refuse((search)->spec, (search)->spec->function_at, (search)->err, __VA_ARGS__)

static const struct {
	const char *start, *end, *why;
} closed_sections[] = {
	{"_sinittext", "_einittext", "ran only at boot, and its code has been freed"},
	{"__kprobes_text_start", "__kprobes_text_end", "is blacklisted: kprobes itself uses it"},
	{"__noinstr_text_start", "__noinstr_text_end", "is blacklisted: it is noinstr code"},
	{"__entry_text_start", "__entry_text_end", "is blacklisted: it is kernel entry code"},
};

static void search_release(struct search *search)
{
	vec_free(search);
	free(search->module);
}

static bool is_in(const struct symbol *symbol, const char *module)
{
	return module ? symbol->module && str_eq(symbol->module, module) : !symbol->module;
}

/* True for the pseudo-modules that hold the kernel's trampolines and BPF programs. */
static bool is_generated(const struct symbol *symbol)
{
	return symbol->module &&
	       (str_eq(symbol->module, "bpf") || str_starts(symbol->module, "__builtin__"));
}

/* A weak variable, such as jiffies, has the same kallsyms type as a weak function. */
static bool is_function(const struct search *search, const struct symbol *symbol)
{
	if (symbol->type == 'W' && !symbol->module && search->text_end)
		return symbol->addr < search->text_end->addr;
	return symbol_is_code(symbol);
}

static bool is_candidate(const struct search *search, const struct symbol *symbol)
{
	return is_function(search, symbol) && !is_generated(symbol) &&
	       (!search->module || is_in(symbol, search->module));
}

static void collect(struct search *search, const char *name, bool with_copies)
{
	AUTO(pattern) struct pattern pattern = {.name = str_dup(name)};

	vec_each(symbol, search->symbols) {
		if (symbol->name[0] != name[0] || !is_candidate(search, symbol) ||
		    (search->len && (*vec_last(search))->addr == symbol->addr))
			continue;
		if (with_copies ? pattern_matches(&pattern, symbol->name, NULL)
				: str_eq(symbol->name, name))
			vec_push(search, symbol);
	}
}

static int no_module(struct search *search)
{
	const char *module = search->module;
	struct suggest near = {.typed = module};

	(void)refuse(search, "module '%s' is not loaded", module);
	if (module_is_installed(module))
		return error_hint(search->err, "run 'sudo modprobe %s'", module);
	if (module_is_built_in(module))
		return error_hint(search->err,
				  "it is built into this kernel: leave the module out");
	vec_each(symbol, search->symbols)
		if (symbol->module)
			suggest_offer(&near, symbol->module);
	return suggest_hint(&near, search->err)
		       ? -1
		       : error_hint(search->err, "'lsmod' lists those that are");
}

static int not_found(struct search *search)
{
	const char *name = search->spec->function;
	const struct symbol *other = symbols_by_name(search->symbols, name);
	struct suggest near = {.typed = name};
	bool has_code = false;

	vec_each(symbol, search->symbols) {
		if (!is_candidate(search, symbol))
			continue;
		has_code = true;
		if (!strstr(symbol->name, ".cold"))
			suggest_offer(&near, symbol->name);
		if (arch_syscall_name(symbol->name))
			suggest_offer(&near, arch_syscall_name(symbol->name));
	}
	if (search->module && !has_code)
		return no_module(search);
	if (other && !is_function(search, other)) {
		(void)refuse(search, "'%s' is data, not a function", name);
		return error_hint(search->err, "a probe on a function can read it as @%s", name);
	}
	if (other && search->module)
		return refuse(search, "'%s' is in %s, not in module '%s'", name,
			      other->module ? other->module : "the core kernel", search->module);
	(void)refuse(search, "no function '%s' in %s: it is inlined, not loaded, or does not exist",
		     name, search->module ? search->module : "this kernel");
	search->err->code = ENOENT;
	suggest_hint(&near, search->err);
	return error_hint(search->err, "search with kft probe funcs '*PART*'");
}

static int find_by_name(struct search *search, struct sites *sites)
{
	const struct probe_spec *spec = search->spec;
	AUTO(mem) char *entry = str_format("%s%s", host_arch->syscall_prefix, spec->function);

	sites->function = str_dup(spec->function);
	if (str_starts(spec->function, "sys_"))
		collect(search, entry, false);
	sites->is_syscall = search->len;
	if (!search->len && spec->has_offset)
		collect(search, spec->function, false);
	if (!search->len)
		collect(search, spec->function, true);
	return search->len ? 0 : not_found(search);
}

static int find_by_address(struct search *search, struct sites *sites)
{
	uint64_t address = search->spec->address + search->offset;
	const struct symbol *symbol = symbols_by_addr(search->symbols, address);

	if (!symbol || !is_candidate(search, symbol))
		return refuse(search, "no function is at 0x%" PRIx64, address);
	search->offset = address - symbol->addr;
	if (search->offset && search->spec->is_return)
		return refuse(search, "a return probe needs the start of '%s', 0x%" PRIx64,
			      symbol->name, symbol->addr);
	sites->function = str_dup(symbol->name);
	vec_push(search, symbol);
	return 0;
}

/* "0xffffffff8119aae0 (m_start [module])" for the first few. The caller frees it. */
static char *list_found(const struct search *search)
{
	struct buf list = {0};

	for (size_t i = 0; i < MIN(search->len, MAX_LISTED); i++) {
		const struct symbol *symbol = search->at[i];

		buf_printf(&list, "%s0x%" PRIx64, i ? ", " : "", symbol->addr);
		if (symbol->module)
			buf_printf(&list, " [%s]", symbol->module);
	}
	buf_puts(&list, search->len > MAX_LISTED ? ", ..." : "");
	return buf_detach(&list);
}

static int check_offset(struct search *search)
{
	const struct probe_spec *spec = search->spec;
	const struct symbol *symbol = search->at[0], *next = symbol;

	if (search->len > 1) {
		AUTO(mem) char *list = list_found(search);

		(void)spec_refuse(spec, spec->offset_at, search->err,
				  "an offset needs one function, and '%s' stands for %zu",
				  spec->function, search->len);
		return error_hint(search->err, "write one's address in place of the name: %s",
				  list);
	}
	while (next < vec_last(search->symbols) && next->addr == symbol->addr)
		next++;
	if (next->addr > symbol->addr && search->offset >= next->addr - symbol->addr)
		return spec_refuse(spec, spec->offset_at, search->err,
				   "the offset is outside '%s', which has at most %" PRIu64
				   " bytes",
				   symbol->name, next->addr - symbol->addr);
	return 0;
}

/* ftrace lists a function under only one of its aliases. A clone counts as its original. */
static bool is_traceable(const struct search *search, const struct symbol *symbol)
{
	const struct symbol *first = symbols_by_addr(search->symbols, symbol->addr);

	for (const struct symbol *alias = first ? first : symbol;
	     alias <= vec_last(search->symbols) && alias->addr == symbol->addr; alias++) {
		size_t len = strcspn(alias->name, ".");

		vec_each(function, &search->kernel->functions)
			if (function->name[0] == alias->name[0] &&
			    !strncmp(function->name, alias->name, len) &&
			    (!function->name[len] || function->name[len] == '.'))
				return true;
	}
	return false;
}

/* CONFIG_KPROBE_EVENTS_ON_NOTRACE removes the kernel's check, and so the check's symbol. */
static bool refuses_notrace(const struct search *search)
{
	vec_each(symbol, search->symbols)
		if (strstr(symbol->name, "within_notrace_func"))
			return search->kernel->functions.len;
	return false;
}

/* The blacklist is in debugfs, which may not be mounted, so this derives it from symbols. */
static const char *refusal_reason(const struct search *search, const struct symbol *symbol)
{
	AUTO(mem) char *mark = str_format("_kbl_addr_%s", symbol->name);

	for (size_t i = 0; i < ARRAY_SIZE(closed_sections); i++) {
		const struct symbol *start =
			symbols_by_name(search->symbols, closed_sections[i].start);

		if (!start || symbol->addr < start->addr)
			continue;
		const struct symbol *end = symbols_by_name(search->symbols, closed_sections[i].end);

		if (end && symbol->addr < end->addr)
			return closed_sections[i].why;
	}
	if (symbols_by_name(search->symbols, mark))
		return "is blacklisted: the kernel marks it NOKPROBE_SYMBOL";
	if (!is_traceable(search, symbol) && refuses_notrace(search))
		return "is notrace: the kernel allows probes only in what ftrace can hook";
	return NULL;
}

/* True if the name is unambiguous to the kernel. */
static bool is_unique(const struct symbols *symbols, const struct symbol *symbol)
{
	vec_each(other, symbols)
		if (other->name[0] == symbol->name[0] && other != symbol &&
		    str_eq(other->name, symbol->name) &&
		    (!symbol->module || is_in(other, symbol->module)))
			return false;
	return true;
}

/*
 * Writes an ambiguous symbol as an offset from a unique one. A plain address does not work: the
 * kernel treats any two addresses in one event as the same probe.
 */
static char *format_site(const struct search *search, const struct symbol *symbol)
{
	const struct symbols *symbols = search->symbols;
	const struct symbol *anchor = symbol;
	uint64_t address = symbol->addr + search->offset;
	struct buf place = {0};

	while (anchor && !is_unique(symbols, anchor)) {
		if (!symbol->module && anchor == symbol)
			anchor = symbols_by_name(symbols, "_stext");
		else
			anchor = anchor > symbols->at && anchor->module ? anchor - 1 : NULL;
	}
	if (!anchor || !is_in(anchor, symbol->module) || anchor->addr > address)
		return str_format("0x%" PRIx64, address);
	if (anchor->module)
		buf_printf(&place, "%s:", anchor->module);
	buf_puts(&place, anchor->name);
	if (address > anchor->addr)
		buf_printf(&place, "+%" PRIu64, address - anchor->addr);
	return buf_detach(&place);
}

static int add_sites(struct search *search, struct sites *sites, struct strings *notes)
{
	const char *why = NULL;

	vec_each(each, search) {
		const struct symbol *symbol = *each;

		why = refusal_reason(search, symbol);
		if (why) {
			strings_addf(notes, "%s at 0x%" PRIx64 " is left out: it %s", symbol->name,
				     symbol->addr, why);
			continue;
		}
		vec_push(sites, (struct site){.place = format_site(search, symbol),
					      .name = str_dup(symbol->name),
					      .module = symbol->module,
					      .address = symbol->addr + search->offset,
					      .is_clone = strcspn(symbol->name, ".") <
							  symbol_plain_length(symbol->name)});
	}
	if (sites->len)
		return 0;
	(void)refuse(search, "'%s' %s", sites->function, why);
	return error_hint(search->err, "probe a function that calls it, or one that it calls");
}

static void note_match(const struct search *search, const struct sites *sites,
		       struct strings *notes)
{
	AUTO(mem) char *list = list_found(search);

	if (sites->is_syscall)
		strings_addf(notes, "'%s' is %s in this kernel", sites->function,
			     sites->at[0].name);
	if (sites_originals(sites) > 1)
		strings_addf(notes,
			     "%zu functions are named '%s', and all are probed; to pick one, write "
			     "its address in place of the name: %s",
			     sites_originals(sites), sites->function, list);
}

static int choose_module(struct search *search, const char *option)
{
	const char *own = search->spec->module;
	AUTO(pattern) struct pattern given = {0};
	AUTO(pattern) struct pattern named = {0};
	AUTO(mem) char *first = str_format(":mod:%s", option ? option : own);
	AUTO(mem) char *second = str_format(":mod:%s", own ? own : option);

	if (pattern_parse(&given, first, search->err) < 0 ||
	    pattern_parse(&named, second, search->err) < 0)
		return error_usage(search->err, "'%s' is not a module's name", option);
	if (!str_eq(given.module, named.module))
		return spec_misuse(search->spec, search->spec->function_at, search->err,
				   "the spec names module '%s', and the option '%s'", own, option);
	search->module = str_dup(named.module);
	return 0;
}

static bool needs_symbols(struct prober *prober, const struct probe_spec *spec)
{
	vec_each(arg, spec)
		if (arg->root == ROOT_SYMBOL || arg->root == ROOT_CPU ||
		    (arg->root == ROOT_CURRENT &&
		     !kernel_has(prober->kernel, FEATURE_NATIVE_CURRENT)))
			return true;
	return !spec->function || spec->offset;
}

/* The fast path: ftrace lists the name once, and lists no clone of it. */
static bool find_sole(const struct search *search, struct sites *sites, struct strings *notes)
{
	const char *typed = search->spec->function;
	bool is_syscall = str_starts(typed, "sys_");
	AUTO(pattern)
	struct pattern pattern = {
		.name = str_format("%s%s", is_syscall ? host_arch->syscall_prefix : "", typed)};
	const struct function *sole = NULL;
	size_t count = 0;

	vec_each(function, &search->kernel->functions) {
		if (function->name[0] == pattern.name[0] &&
		    pattern_matches(&pattern, function->name, NULL)) {
			sole = function;
			count++;
		}
	}
	if (count != 1 || strchr(sole->name, '.') ||
	    (search->module && !str_eq(search->module, sole->module ? sole->module : "")))
		return false;
	sites->function = str_dup(typed);
	sites->is_syscall = is_syscall;
	vec_push(sites,
		 (struct site){
			 .place = sole->module ? str_format("%s:%s", sole->module, sole->name)
					       : str_dup(sole->name),
			 .name = str_dup(sole->name),
			 .module = sole->module,
		 });
	note_match(search, sites, notes);
	return true;
}

int sites_add_kernel_address(struct sites *sites, struct prober *prober,
			     const struct probe_spec *spec, uint64_t address, struct error *err)
{
	const struct symbols *symbols = &prober->kernel->symbols;
	const struct symbol *symbol = address ? symbols_by_addr(symbols, address) : NULL;
	struct search search = {
		.kernel = prober->kernel, .symbols = symbols, .spec = spec, .err = err};

	if (!symbol)
		return refuse(&search, "kallsyms does not have this code; init code is freed");
	const char *why = refusal_reason(&search, symbol);

	if (why)
		return refuse(&search, "'%s' %s", symbol->name, why);
	search.offset = address - symbol->addr;
	vec_push(sites, (struct site){.place = format_site(&search, symbol),
				      .name = str_dup(symbol->name),
				      .module = symbol->module,
				      .address = address});
	return 0;
}

int sites_in_kernel(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		    const char *module, struct strings *notes, struct error *err)
{
	AUTO(search)
	struct search search = {
		.kernel = prober->kernel,
		.symbols = &prober->kernel->symbols,
		.spec = spec,
		.offset = spec->offset,
		.err = err,
	};

	if ((module || spec->module) && choose_module(&search, module) < 0)
		return -1;
	if (prober->is_quick && !prober->kernel->symbols.len && !needs_symbols(prober, spec)) {
		if (prober_load_functions(prober, false, err) < 0)
			return -1;
		if (find_sole(&search, sites, notes))
			return 0;
	}
	if (prober_load_functions(prober, true, err) < 0)
		return -1;
	search.text_end = symbols_by_name(search.symbols, "_etext");
	if ((spec->function ? find_by_name(&search, sites) : find_by_address(&search, sites)) < 0)
		return -1;
	sites->is_inside = search.offset;
	if ((search.offset && check_offset(&search) < 0) || add_sites(&search, sites, notes) < 0)
		return -1;
	note_match(&search, sites, notes);
	return 0;
}
