/* A resolved probe's private part, which lowering turns into tracefs's lines. */
#pragma once

#include "probe/sites.h"

struct probe_detail {
	struct sites sites;
	struct probe_fields fields;
	/* For emulation. */
	uint64_t cpu_offsets;	/* the address of the table of each CPU's own data */
	int64_t current_offset; /* where the running task is in that data */
	int cpu_limit;		/* above every CPU's number */
};

/* Decides whether the probe is emulated, and fails if lowering would pass a kernel limit. */
int lower_prepare(struct probe *probe, struct prober *prober, const struct probe_spec *spec,
		  struct error *err);
