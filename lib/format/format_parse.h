/* Reads the text of one format file. */
#pragma once

#include "format/format.h"

/* The result has no printer yet. It keeps `machine`, and copies the rest. */
struct format *format_parse(const struct machine *machine, const char *system, const char *text,
			    size_t len, struct error *err);
void format_free(struct format *format);

/* What follows "print fmt:", or NULL. */
const char *format_print_text(const struct format *format);
