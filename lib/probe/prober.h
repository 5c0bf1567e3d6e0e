/* What the probe compiler knows about the kernel. Each part is loaded on first use. */
#pragma once

#include "kernel/features.h"
#include "probe/probe.h"

struct prober {
	struct kernel *kernel;
	struct kernel_types *types; /* usually the kernel's own */
	bool is_quick;
	bool wants_types;	    /* load BTF in parallel with the functions */
	bool takes_stacks;	    /* the run takes a kernel stack at each hit */
	struct strings tracepoints; /* that the probes so far are on */
};

/* These fill in `kernel`. The second adds the functions that ftrace can hook, if there are any. */
int prober_load_symbols(struct prober *prober, struct error *err);
int prober_load_functions(struct prober *prober, bool with_symbols, struct error *err);
