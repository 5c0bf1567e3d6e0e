/* What a format needs in order to print its records. It does no work until first used. */
#pragma once

#include "base/map.h"
#include "format/format.h"
#include "format/print/field_plan.h"

/* `strings` maps kernel addresses to text. Both arguments must outlive the printer. */
struct printer *printer_new(const struct format *format, const struct map *strings);
void printer_free(struct printer *printer);
/* One for each of the format's fields. */
const struct field_plan *printer_plans(struct printer *printer);
/* Whether its records are texts, from trace_printk or trace_marker. */
bool printer_is_message(struct printer *printer);
/* The constant string at that address, or NULL. */
const char *printer_string(const struct printer *printer, uint64_t addr);
bool printer_needs_strings(struct printer *printer);
/* Why its records print by field, or NULL if they print by their print format. */
const char *printer_failure(struct printer *printer);
