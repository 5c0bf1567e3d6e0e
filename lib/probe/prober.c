#include "probe/prober.h"

#include <pthread.h>

#include "kernel/kallsyms.h"

/* The text in tracefs's README that announces each feature. */
static const char *const readme_markers[] = {
	[FEATURE_KPROBES] = "kprobe_events",
	[FEATURE_FPROBES] = "<func-name>[%return]",
	[FEATURE_TRACEPOINT_PROBES] = "<tracepoint> [<args>]",
	[FEATURE_UPROBES] = "uprobe_events",
	[FEATURE_ARGS] = "$arg<N>",
	[FEATURE_ARGS_AT_RETURN] = "return probes support: $retval, $arg<N>",
	[FEATURE_CURRENT] = "$current",
	[FEATURE_PER_CPU] = "this_cpu_read(",
	[FEATURE_CHAR] = " char, string",
	[FEATURE_SYMSTR] = "symstr",
	[FEATURE_PATH_NAMES] = "%pd/%pD",
	[FEATURE_EVENT_PROBES] = "<attached-group>.<attached-event>",
	[FEATURE_SYNTHETIC_EVENTS] = "s:[synthetic/]",
};

struct prober *prober_new(struct kernel *kernel)
{
	struct prober *prober = mem_zalloc(sizeof(*prober));

	prober->kernel = kernel;
	prober->types = &kernel->types;
	return prober;
}

void prober_free(struct prober *prober)
{
	if (!prober)
		return;
	strings_release(&prober->tracepoints);
	free(prober->readme);
	free(prober);
}

void prober_set_quick(struct prober *prober, bool is_quick)
{
	prober->is_quick = is_quick;
	/* The same probes are resolved again. */
	strings_release(&prober->tracepoints);
}

bool prober_has(struct prober *prober, enum probe_feature feature)
{
	if (!prober->readme)
		prober->readme = file_read(prober->kernel->fs.fd, "README");
	return prober->readme && strstr(prober->readme, readme_markers[feature]);
}

int prober_load_symbols(struct prober *prober, struct error *err)
{
	struct symbols *symbols = &prober->kernel->symbols;

	return symbols->len ? 0 : kallsyms_load(symbols, err);
}

static void *load_types(void *types)
{
	kernel_types_btf(types, NULL);
	return NULL;
}

int prober_load_functions(struct prober *prober, bool with_symbols, struct error *err)
{
	struct kernel *kernel = prober->kernel;
	pthread_t thread;

	if (kernel->functions.len || !tracefs_has(&kernel->fs, "available_filter_functions"))
		return with_symbols ? prober_load_symbols(prober, err) : 0;
	/* If the thread does not start, the types are loaded on first use. */
	bool started =
		prober->wants_types && !pthread_create(&thread, NULL, load_types, prober->types);
	int result = kernel_load_functions(kernel, with_symbols, err);

	if (started)
		pthread_join(thread, NULL);
	return result;
}
