#include "probe/prober.h"

#include "kernel/kallsyms.h"

/* The README is how the kernel tells tools what its probes accept. */
static const char *const signs[] = {
	[FEATURE_KPROBES] = "kprobe_events",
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
	return prober;
}

void prober_free(struct prober *prober)
{
	if (!prober)
		return;
	kernel_types_release(&prober->types);
	free(prober->readme);
	free(prober);
}

bool prober_has(struct prober *prober, enum probe_feature feature)
{
	if (!prober->readme)
		prober->readme = file_read(prober->kernel->fs.fd, "README");
	return prober->readme && strstr(prober->readme, signs[feature]);
}

int prober_load_symbols(struct prober *prober, struct error *err)
{
	struct symbols *symbols = &prober->kernel->symbols;

	return symbols->len ? 0 : kallsyms_load(symbols, err);
}

int prober_load_functions(struct prober *prober, struct error *err)
{
	struct kernel *kernel = prober->kernel;

	if ((kernel->functions.len && kernel->symbols.len) ||
	    !tracefs_has(&kernel->fs, "available_filter_functions"))
		return prober_load_symbols(prober, err);
	return kernel_load_functions(kernel, true, err);
}
