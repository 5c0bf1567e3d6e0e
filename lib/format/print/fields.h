/* Prints a record one field at a time, without its print format's layout. */
#pragma once

#include "base/object.h"
#include "format/print/context.h"
#include "format/print/field_plan.h"

/* One plan for each field, from its name and type alone. The caller frees the array. */
struct field_plan *fields_plan(const struct format *format);

void fields_print(struct buf *out, const struct print_context *context,
		  const struct field_plan *plans);
void fields_list(struct object *object, const struct print_context *context,
		 const struct field_plan *plans);
struct datum fields_datum(const struct print_context *context, const struct field *field,
			  const struct field_plan *plan, struct buf *scratch);
void fields_json(struct buf *out, const struct print_context *context,
		 const struct field_plan *plans);
