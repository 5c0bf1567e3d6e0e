/* Turns a spec's arguments into fields. */
#pragma once

#include "probe/sites.h"

/* Parameters that are read by the prototype take the compiler's copies out of `sites`. */
int arguments_resolve(struct probe_fields *fields, struct prober *prober,
		      const struct probe_spec *spec, struct sites *sites, struct strings *notes,
		      struct error *err);
