/* A made-up kernel for the probe compiler, with a few functions and one struct. */
#pragma once

#include "probe/prober.h"

/* As on Linux 5.10, 6.1 and 7.3. */
#define OLDEST_README "dynamic_events Create/append/ kprobe_events $arg<N> \\imm-value ustring"
#define OLD_README \
	OLDEST_README " s:[synthetic/] <attached-group>.<attached-event> multiplication(*)"
#define NEW_README OLD_README " $current this_cpu_read( return probes support: $retval, $arg<N>"

/* What ftrace can hook in it. */
extern const char made_functions[];

/* Fills in `kernel`, which starts as KERNEL_INIT. */
struct prober *made_prober(struct kernel *kernel, const char *readme, bool has_btf);
