/* The names that an event's print format gives to the values of a field, with __print_symbolic. */
#pragma once

#include "base/map.h"
#include "format/format.h"

/* {0} has no names. */
struct enum_names {
	struct map by_value;
	uint64_t mask; /* the bits of a value that the table compares */
};

void enum_names_read(struct enum_names *names, const struct format *format,
		     const struct field *field);
void enum_names_release(struct enum_names *names);

/* Text that is safe for a terminal, or NULL. */
static inline const char *enum_names_find(const struct enum_names *names, uint64_t value)
{
	return map_get(&names->by_value, value & names->mask);
}
