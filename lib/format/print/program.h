/* A print format, compiled into a list of steps. */
#pragma once

#include "format/print/fields.h"
#include "format/print/parser.h"

/* Text, then a conversion. */
struct step {
	size_t text_start, text_len; /* in the program's text */
	struct conversion conversion;
	const struct term *value;
	const struct term *width, *precision; /* for a * in the conversion */
};

struct program {
	const char *failure; /* why it did not compile, or NULL */
	struct {
		VEC(struct step);
	} steps;
	struct buf text;   /* already escaped */
	size_t tail_start; /* of the text after the last step */
	uint32_t min_size; /* of a record that has every numeric field */
	bool needs_strings;
	bool needs_library; /* it did not compile, and libtraceevent may do better */
	struct term_store store;
};

/* Fills in a zeroed program, and notes in `plans` what the print format says of each field. */
void program_compile(struct program *program, const struct format *format,
		     struct field_plan *plans);
void program_run(struct buf *out, const struct program *program,
		 const struct print_context *context);
void program_release(struct program *program);
