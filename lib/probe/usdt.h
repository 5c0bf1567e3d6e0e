/* Probes on USDT markers: usdt:PROVIDER:NAME. */
#pragma once

#include "probe/roots.h"

/* Finds each place of the marker. A spec with no arguments gets all of the marker's. */
int sites_at_marker(struct sites *sites, struct probe_spec *spec, const char *path,
		    struct strings *notes, struct error *err);
/* Resolves $argN at the scope's one site. */
int usdt_argument(struct value *value, const struct scope *scope, const struct spec_arg *arg,
		  struct error *err);
