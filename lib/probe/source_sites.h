/* The probe sites that DWARF gives, and what DWARF says about those that symbols gave. */
#pragma once

#include "probe/sites.h"

/* For FILE:LINE and FUNC:LINE. */
int sites_at_line(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		  const struct probe_request *request, struct strings *notes, struct error *err);
/* For a function that has no symbol. Returns 1 if DWARF has it, and 0 with `err` as it is if not.
 */
int sites_inlined(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		  const struct probe_request *request, struct strings *notes, struct error *err);
/*
 * Gives the sites of a symbol their points in the source, if the spec's arguments can use them.
 * It fails only if they cannot do without.
 */
int sites_add_source(struct sites *sites, struct prober *prober, const struct probe_spec *spec,
		     const struct probe_request *request, struct strings *notes, struct error *err);

/* Where an address in the DWARF of the kernel or a module is now, or 0. It needs kallsyms. */
uint64_t source_kernel_address(struct debuginfo *info, const struct symbols *symbols,
			       uint64_t address);
