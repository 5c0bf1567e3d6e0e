/*
 * Probes on a tracepoint's own arguments. Where the kernel has no tracepoint probe to give, this
 * is a kprobe on __traceiter_NAME, which gets the same arguments after one of its own. The kernel
 * calls that only while the tracepoint has two users, so a run must provide them; see
 * probe_lowered.
 */
#pragma once

#include "probe/sites.h"
#include "probe/types.h"

/* The start of the name of the function that calls a tracepoint's probes. */
#define TRACEPOINT_ITERATOR "__traceiter_"

/* Returns 1 if the spec's SYSTEM:NAME is a tracepoint, and 0 if it is a module's function. */
int sites_at_tracepoint(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
			struct strings *notes, struct error *err);
/* The tracepoint's prototype. `name` has no system, and `module` may be NULL. */
int tracepoint_prototype(struct kfunction *function, struct kernel_types *types, const char *name,
			 const char *module, struct error *err);
/* The same for "SYSTEM:NAME", in any module and without tracefs. False if it is no tracepoint. */
bool tracepoint_describe(struct kfunction *function, struct kernel_types *types, const char *place);
/* Renumbers the fields' $argN for a kprobe on __traceiter_NAME. */
void tracepoint_shift_arguments(struct probe_fields *fields);
