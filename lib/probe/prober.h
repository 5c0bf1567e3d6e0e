/* What the probe compiler knows about the kernel. Each part is loaded on first use. */
#pragma once

#include "kernel/btf.h"
#include "probe/probe.h"

struct prober {
	struct kernel *kernel;
	struct kernel_types *types; /* usually the kernel's own */
	bool is_quick;
	bool wants_types;	    /* load BTF in parallel with the functions */
	char *readme;		    /* tracefs's README */
	struct strings tracepoints; /* that the probes so far are on */
};

enum probe_feature {
	FEATURE_KPROBES,
	FEATURE_FPROBES,
	FEATURE_TRACEPOINT_PROBES,
	FEATURE_UPROBES,
	FEATURE_ARGS,
	FEATURE_ARGS_AT_RETURN,
	FEATURE_CURRENT,
	FEATURE_PER_CPU,
	FEATURE_CHAR,
	FEATURE_SYMSTR,
	FEATURE_PATH_NAMES,
	FEATURE_EVENT_PROBES,
	FEATURE_SYNTHETIC_EVENTS,
};

bool prober_has(struct prober *prober, enum probe_feature feature);
/* These fill in `kernel`. The second adds the functions that ftrace can hook, if there are any. */
int prober_load_symbols(struct prober *prober, struct error *err);
int prober_load_functions(struct prober *prober, bool with_symbols, struct error *err);
