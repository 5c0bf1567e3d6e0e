#include "print/printer.h"

#include <stdlib.h>

#include "print/fields.h"

struct printer {
	const struct format *format;
	const struct map *strings;
	struct field_plan *plans; /* NULL until first used */
};

struct printer *printer_new(const struct format *format, const struct map *strings)
{
	struct printer *printer = mem_zalloc(sizeof(*printer));

	printer->format = format;
	printer->strings = strings;
	return printer;
}

void printer_free(struct printer *printer)
{
	free(printer->plans);
	free(printer);
}

static struct printer *prepare(struct printer *printer)
{
	if (!printer->plans)
		printer->plans = fields_plan(printer->format);
	return printer;
}

bool printer_needs_strings(struct printer *printer)
{
	prepare(printer);
	for (size_t i = 0; i < printer->format->field_count; i++)
		if (printer->plans[i].use == USE_CONSTANT_STRING)
			return true;
	return false;
}

void payload_print(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);

	fields_print(out, &(struct record){payload, symbols, printer->strings}, printer->plans);
}

void payload_json(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);

	fields_json(out, &(struct record){payload, symbols, printer->strings}, printer->plans);
}
