/* The private part of a resolved probe, from which lowering makes the lines for tracefs. */
#pragma once

#include "probe/current.h"
#include "probe/sites.h"

struct probe_detail {
	struct sites sites;
	struct probe_fields fields;
	/* These are for emulating $cpu and $current. */
	struct current_path current;
	int cpu_limit; /* the highest CPU number plus 1 */
};

/* Makes each plain $cpu a constant, for the run to fill in; see source/live/cpu_fields.h. */
void lower_cpu_to_placeholder(struct probe *probe);
/* Decides whether the probe needs emulation. Fails if it would exceed a kernel limit. */
int lower_prepare(struct probe *probe, struct prober *prober, const struct probe_spec *spec,
		  struct error *err);
