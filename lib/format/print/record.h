/* A record, with all that gives its numbers meaning. */
#pragma once

#include "base/map.h"
#include "format/format.h"

struct record {
	const struct payload *payload;
	const struct symbolizer *symbols; /* may be NULL */
	const struct map *strings;	  /* printk_formats, by address */
};

/* NULL for an address with no name. */
static inline const char *record_symbol(const struct record *record, uint64_t addr,
					uint64_t *offset)
{
	const char *module = NULL;

	*offset = 0;
	if (!record->symbols || !record->symbols->find)
		return NULL;
	return record->symbols->find(record->symbols->context, addr, offset, &module);
}
