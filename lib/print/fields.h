/* Prints a record one field at a time, without its print format's layout. */
#pragma once

#include "print/record.h"
#include "print/types.h"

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
};

/* One plan for each field, from its name and type alone. The caller frees the array. */
struct field_plan *fields_plan(const struct format *format);

void fields_print(struct buf *out, const struct record *record, const struct field_plan *plans);
void fields_json(struct buf *out, const struct record *record, const struct field_plan *plans);
