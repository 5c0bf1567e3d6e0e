#include "format/print/program.h"

#include "format/format_parse.h"

/*
 * The kernel prints a probe's location as a symbol, with the caller first for a return probe. But
 * the print format that it publishes has hex addresses, in the opposite order.
 */
static const struct {
	const char *published;
	const char *shown;
	const char *first_field;
	bool swap;
} probe_locations[] = {
	{"(%lx <- %lx)", "(%ps <- %ps)", "__probe_func", true},
	{"(%lx)", "(%ps)", "__probe_ip", false},
};

/* Changes the location in `layout` to %ps. True if the first two arguments must be swapped. */
static bool symbolize_probe_location(const struct format *format, char *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(probe_locations); i++) {
		if (str_starts(layout, probe_locations[i].published) &&
		    format_field(format, probe_locations[i].first_field)) {
			memcpy(layout, probe_locations[i].shown, strlen(probe_locations[i].shown));
			return probe_locations[i].swap;
		}
	}
	return false;
}

static const struct term *next_argument(struct parser *parser)
{
	if (!scan_take(&parser->scanner, ","))
		scan_fail(&parser->scanner, "it has too few arguments");
	return parse_argument(parser);
}

static void add_steps(struct program *program, struct parser *parser, const char *layout)
{
	while (!parser->scanner.failure) {
		size_t len = strcspn(layout, "%");
		struct step step = {.text_start = program->tail_start};

		literal_print(&program->text, layout, len);
		if (!layout[len])
			return;
		layout = conversion_parse(layout + len + 1, parser->format->machine,
					  &step.conversion);
		if (!layout) {
			parser->is_invalid = true;
			scan_fail(&parser->scanner, "it has an unknown conversion");
			return;
		}
		if (step.conversion.kind == '%') {
			buf_putc(&program->text, '%');
			continue;
		}
		step.width = step.conversion.width_is_argument ? next_argument(parser) : NULL;
		step.precision =
			step.conversion.precision_is_argument ? next_argument(parser) : NULL;
		step.value = next_argument(parser);
		step.text_len = program->text.len - step.text_start;
		program->tail_start = program->text.len;
		vec_push(&program->steps, step);
	}
}

/* Notes the use of the field that `term` shows, if it shows one unchanged. */
static void note_use(const struct format *format, struct field_plan *plans, const struct term *term,
		     enum field_use use)
{
	while (term->kind == TERM_CAST || term->kind == TERM_OFFSET ||
	       (term->kind == TERM_ELEMENT && use == USE_FUNCTION))
		term = term->a;
	/* An IPv4 address stays a number, though it is printed with %pI4. */
	if (term->field && !term->field->decoding)
		plans[term->field - format->fields].use = use;
}

/* An array of char that is printed as numbers is not a string. */
static void note_binary(const struct format *format, struct field_plan *plans,
			const struct term *term)
{
	while (term->kind == TERM_CAST || term->kind == TERM_ELEMENT || term->kind == TERM_OFFSET)
		term = term->a;
	if (term->field && term->field->kind == FIELD_STRING &&
	    plans[term->field - format->fields].use == USE_PLAIN)
		note_use(format, plans, term, USE_BINARY);
}

static void note_string(struct program *program, const struct format *format,
			struct field_plan *plans, const struct term *term)
{
	if (term->kind == TERM_CHOICE) {
		note_string(program, format, plans, term->b);
		note_string(program, format, plans, term->c);
	} else if (term->kind == TERM_BYTES && term->field->element_size == 1) {
		note_use(format, plans, term, USE_TEXT);
	} else if (term->kind == TERM_STACK) {
		note_use(format, plans, term->a, USE_FUNCTION);
	} else if (term->kind >= TERM_FLAGS) {
		note_binary(format, plans, term->a);
	} else if (term->kind > TERM_CONSTANT && term->kind < TERM_CHOICE) {
		note_use(format, plans, term, USE_CONSTANT_STRING);
		program->needs_strings = true;
	}
}

/* Notes the type in which a decimal conversion shows a field, after any casts. */
static void note_decimal(const struct format *format, struct field_plan *plans,
			 const struct term *term, struct c_type type)
{
	for (;; term = term->a) {
		/* A narrower value keeps its sign, unless it is converted to an unsigned type. */
		if (term->type.size < type.size)
			type = (struct c_type){term->type.size,
					       term->type.is_signed && type.is_signed};
		if (term->kind != TERM_CAST)
			break;
	}
	if (term->kind == TERM_FIELD && term->field->kind == FIELD_NUMBER &&
	    !plans[term->field - format->fields].printed.size)
		plans[term->field - format->fields].printed = type;
}

static void note_uses(struct program *program, const struct format *format,
		      struct field_plan *plans)
{
	vec_each(step, &program->steps) {
		const struct conversion *conversion = &step->conversion;

		if (strchr("diu", conversion->kind) && !program->failure)
			note_decimal(format, plans, step->value, conversion->type);
		if (conversion->kind == 's')
			note_string(program, format, plans, step->value);
		else if (conversion->kind == 'p' && !term_is_bytes(step->value))
			note_use(format, plans, step->value,
				 pointer_names_function(conversion) ? USE_FUNCTION : USE_POINTER);
		else if (conversion->kind != 'c')
			note_binary(format, plans, step->value);
	}
}

static bool has_unknown(const struct term *term)
{
	return term && (term->kind == TERM_UNKNOWN || has_unknown(term->a) ||
			has_unknown(term->b) || has_unknown(term->c));
}

static void mark_fields(const struct format *format, const struct term *term, bool *marks)
{
	if (!term)
		return;
	if (term->field)
		marks[term->field - format->fields] = true;
	mark_fields(format, term->a, marks);
	mark_fields(format, term->b, marks);
	mark_fields(format, term->c, marks);
}

/* True if a field appears only in values that need a kernel variable, which print as "?". */
static bool hides_a_field(const struct program *program, const struct format *format)
{
	bool shown[FORMAT_MAX_FIELDS] = {0}, hidden[FORMAT_MAX_FIELDS] = {0};

	vec_each(step, &program->steps)
		mark_fields(format, step->value, has_unknown(step->value) ? hidden : shown);
	for (size_t i = 0; i < format->field_count; i++)
		if (hidden[i] && !shown[i])
			return true;
	return false;
}

static uint32_t min_size(const struct format *format)
{
	uint32_t size = 0;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];

		if (field->kind == FIELD_NUMBER || field->kind == FIELD_ADDRESS)
			size = MAX(size, field->offset + field->size);
	}
	return size;
}

void program_compile(struct program *program, const struct format *format, struct field_plan *plans)
{
	const char *text = format_print_text(format);
	struct parser parser = {{text ? text : "", NULL}, format, &program->store, 0, false};
	AUTO(buf) struct buf layout = {0};

	scan_string(&parser.scanner, &layout);
	layout.len -= layout.len && layout.data[layout.len - 1] == '\n';
	bool swap = symbolize_probe_location(format, buf_str(&layout));

	add_steps(program, &parser, layout.data);
	scan_take(&parser.scanner, ",");
	if (scan_peek(&parser.scanner))
		scan_fail(&parser.scanner, "it has too many arguments");
	/* libtraceevent would print 0 for a field that is missing, or for a kernel variable. */
	program->needs_library = text && parser.scanner.failure && !parser.is_invalid;
	if (hides_a_field(program, format))
		scan_fail(&parser.scanner, "it needs a kernel variable");
	program->failure = parser.scanner.failure;
	note_uses(program, format, plans);
	program->min_size = min_size(format);
	if (swap && program->steps.len >= 2) {
		const struct term *function = program->steps.at[0].value;

		program->steps.at[0].value = program->steps.at[1].value;
		program->steps.at[1].value = function;
	}
}

void program_release(struct program *program)
{
	vec_free(&program->steps);
	buf_release(&program->text);
	term_store_release(&program->store);
}
