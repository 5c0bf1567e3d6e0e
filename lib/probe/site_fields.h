/*
 * With DWARF, a variable can be somewhere else at each site. The kernel lets the sites of one event
 * fetch their fields in different ways, as long as the names and types agree.
 */
#pragma once

#include "probe/sites.h"

/*
 * As arguments_resolve(), but for each site on its own. `fields` are those of the first. A site
 * that lacks a variable is dropped, with a note.
 */
int site_fields_resolve(struct probe_fields *fields, struct prober *prober,
			const struct probe_spec *spec, struct sites *sites, struct strings *notes,
			struct error *err);
