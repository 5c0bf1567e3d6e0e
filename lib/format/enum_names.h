/* The names that an event's print format gives to the values of a field. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "format/format.h"

/* Those of __print_symbolic, by value. {0} has no names. */
struct enum_names {
	struct map by_value;
	uint64_t mask; /* the bits of a value that the table compares */
	bool are_flags;
};

void enum_names_read(struct enum_names *names, const struct format *format,
		     const struct field *field);
/* Flags have a name for each combination, so this adds that of the event's own `value`. */
void enum_names_learn(struct enum_names *names, const struct payload *payload,
		      const struct field *field, uint64_t value);
void enum_names_release(struct enum_names *names);

/* Text that is safe for a terminal, or NULL. */
static inline const char *enum_names_find(const struct enum_names *names, uint64_t value)
{
	return map_get(&names->by_value, value & names->mask);
}

/* The rest also know the names of flags. */
bool field_has_names(const struct format *format, const struct field *field);
void field_list_names(const struct format *format, const struct field *field,
		      struct strings *names);
/*
 * For a field that has names. `typed` may leave out a prefix that ends in '_', if only one name
 * then fits. Messages call the field `what`.
 */
int field_find_name(const struct format *format, const struct field *field, const char *what,
		    const char *typed, uint64_t *value, struct error *err);
