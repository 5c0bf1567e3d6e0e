/* Prints one format's records. The print format is compiled on first use. */
#pragma once

#include "format/print/field_plan.h"
#include "format/print/traceevent.h"

/* `strings` maps kernel addresses to text. All arguments must outlive the printer. */
struct printer *printer_new(const struct format *format, const struct map *strings,
			    struct traceevent *library);
void printer_free(struct printer *printer);
/* One for each of the format's fields. */
const struct field_plan *printer_plans(struct printer *printer);
/* Whether its records are messages from trace_printk or trace_marker. */
bool printer_is_message(struct printer *printer);
/* The constant string at that address, or NULL. */
const char *printer_string(const struct printer *printer, uint64_t addr);
bool printer_needs_strings(struct printer *printer);
/* Why kft could not compile the print format, or NULL if it could. */
const char *printer_failure(struct printer *printer);
/* For a field whose plan has a `name`. False if this value has none. */
bool printer_print_name(struct buf *out, const struct payload *payload, const struct field *field);
