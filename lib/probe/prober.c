#include "probe/prober.h"

#include <pthread.h>

#include "kernel/kallsyms.h"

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
	free(prober);
}

void prober_set_quick(struct prober *prober, bool is_quick)
{
	prober->is_quick = is_quick;
	/* The same probes are resolved again. */
	strings_release(&prober->tracepoints);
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
