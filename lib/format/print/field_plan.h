/* How to print a field, as inferred from its format. */
#pragma once

#include "format/print/types.h"

/* What a field means, where its declared type does not say. */
enum field_use {
	USE_PLAIN,
	USE_POINTER,
	USE_FUNCTION,
	USE_CONSTANT_STRING, /* the address of one of printk_formats' strings */
	USE_TEXT,	     /* an array of bytes that holds text */
	USE_BINARY,	     /* an array of char that does not */
};

struct field_plan {
	enum field_use use;
	struct c_type type; /* of a number's value, which may be narrower than its field */
	struct c_type
		printed; /* the type that it has in decimal; its size is 0 if that is `type` */
	/* These belong to the compiled print format, and may be NULL. */
	const struct term *name;  /* prints the name of its value */
	const struct term *table; /* has names for its own numbers, or for its bits */
};
