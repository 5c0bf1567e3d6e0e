/* The names of a record's values: of enums and flags, and the decoded forms of probe fields. */
#pragma once

#include "format/print/program.h"

/* Notes in `plans` which parts of a compiled print format name the values of which field. */
void value_names_plan(const struct program *program, const struct format *format,
		      struct field_plan *plans);
/* `name` is that of the field's plan. False if the value has none, though `out` may have grown. */
bool value_name_print(struct buf *out, const struct print_context *context,
		      const struct field *field, const struct term *name);
/* Appends `,"names":{...}`, or nothing if no value has a name. */
void value_names_json(struct buf *out, const struct print_context *context,
		      const struct field_plan *plans);
