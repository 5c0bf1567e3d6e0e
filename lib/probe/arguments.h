/* Turns a spec's arguments into fields. */
#pragma once

#include "probe/sites.h"

/* If an argument relies on the prototype, this removes the compiler's clones from `sites`. */
int arguments_resolve(struct probe_fields *fields, struct prober *prober,
		      const struct probe_spec *spec, struct sites *sites, struct strings *notes,
		      struct error *err);
