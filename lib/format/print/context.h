/* What printing needs: a record, and the tables that turn its addresses into text. */
#pragma once

#include "base/map.h"
#include "format/format.h"

struct print_context {
	const struct payload *payload;
	const struct symbolizer *symbols; /* may be NULL */
	const struct map *strings;	  /* printk_formats, by address */
};

/* NULL for an address with no name. */
static inline const char *context_symbol(const struct print_context *context, uint64_t addr,
					 uint64_t *offset)
{
	const char *module = NULL;

	*offset = 0;
	if (!context->symbols || !context->symbols->find)
		return NULL;
	return context->symbols->find(context->symbols->context, addr, offset, &module);
}
