#include "format/print/printer.h"

#include "base/escape.h"
#include "format/print/printk.h"
#include "format/print/value_names.h"

/* The events that carry a message. Its trailing newline is not printed. */
static const struct message {
	const char *event;
	const char *text;      /* the field with the text, or with its address */
	const char *arguments; /* the field with those of the text's conversions */
} messages[] = {
	{"print", "buf", NULL},
	{"bputs", "str", NULL},
	{"bprint", "fmt", "buf"},
};

struct printer {
	const struct format *format;
	const struct map *strings;
	struct traceevent *library;
	struct field_plan *plans; /* this and the members below are set on first use */
	struct program program;
	const struct field *ip, *text, *arguments; /* of a message */
};

struct printer *printer_new(const struct format *format, const struct map *strings,
			    struct traceevent *library)
{
	struct printer *printer = mem_zalloc(sizeof(*printer));

	*printer = (struct printer){.format = format, .strings = strings, .library = library};
	return printer;
}

void printer_free(struct printer *printer)
{
	program_release(&printer->program);
	free(printer->plans);
	free(printer);
}

static void compile(struct printer *printer)
{
	const struct format *format = printer->format;

	printer->plans = fields_plan(format);
	program_compile(&printer->program, format, printer->plans);
	value_names_plan(&printer->program, format, printer->plans);
	for (const struct message *message = messages; message < messages + ARRAY_SIZE(messages);
	     message++) {
		if (!str_eq(format->system, "ftrace") || !str_eq(format->name, message->event))
			continue;
		printer->ip = format_field(format, "ip");
		printer->text = format_field(format, message->text);
		printer->arguments =
			message->arguments ? format_field(format, message->arguments) : NULL;
	}
}

static const struct printer *prepare(struct printer *printer)
{
	if (!printer->plans)
		compile(printer);
	return printer;
}

/* Whether the step names no address, or only one that a field holds as it is. */
static bool names_only_fields(const struct printer *printer, const struct step *step)
{
	const struct format *format = printer->format;
	const struct term *term = step->value;

	if (step->conversion.kind != 'p' || !pointer_names_function(&step->conversion))
		return true;
	while (term->kind == TERM_CAST && term->type.size == format->machine->long_size)
		term = term->a;
	return term->kind == TERM_FIELD &&
	       printer->plans[term->field - format->fields].use == USE_FUNCTION;
}

bool format_code_offsets(const struct format *format, uint32_t *offsets, size_t *count)
{
	const struct printer *printer = prepare(format->printer);
	size_t found = 0;

	*count = 0;
	if (printer->program.failure || printer->text)
		return false;
	vec_each(step, &printer->program.steps)
		if (!names_only_fields(printer, step))
			return false;
	for (size_t i = 0; i < format->field_count; i++) {
		const struct field *field = &format->fields[i];

		if (printer->plans[i].use != USE_FUNCTION)
			continue;
		if ((field->kind != FIELD_NUMBER && field->kind != FIELD_ADDRESS) ||
		    field->size != format->machine->long_size)
			return false;
		offsets[found++] = field->offset;
	}
	*count = found;
	return true;
}

bool format_prepare(const struct format *format)
{
	return !prepare(format->printer)->program.needs_library;
}

const struct field_plan *printer_plans(struct printer *printer)
{
	return prepare(printer)->plans;
}

bool printer_is_message(struct printer *printer)
{
	return prepare(printer)->text;
}

const char *printer_string(const struct printer *printer, uint64_t addr)
{
	return map_get(printer->strings, addr);
}

bool printer_needs_strings(struct printer *printer)
{
	return prepare(printer)->program.needs_strings || printer->program.needs_library;
}

const char *printer_failure(struct printer *printer)
{
	return prepare(printer)->program.failure;
}

/* False if the text's address is not among the kernel's strings. */
static bool print_message(struct buf *out, const struct printer *printer,
			  const struct print_context *context)
{
	const struct payload *payload = context->payload;
	const struct conversion symbol = {.extension = "s",
					  .type = c_ulong(printer->format->machine)};
	struct bytes arguments;
	const char *text;
	size_t len;

	if (printer->text->kind == FIELD_STRING)
		text = payload_bytes(payload, printer->text, &len);
	else if ((text = map_get(context->strings, payload_number(payload, printer->text))))
		len = strlen(text);
	else
		return false;
	/* A marker in the text of a graph does not say what wrote it. */
	if (printer->ip && payload_number(payload, printer->ip)) {
		pointer_print(out, &symbol, context, payload_number(payload, printer->ip));
		buf_puts(out, ": ");
	}
	if (printer->arguments && printer->text->kind != FIELD_STRING) {
		arguments.at = (const unsigned char *)payload_raw(payload, printer->arguments,
								  &arguments.len);
		printk_print(out, context, text, arguments);
	} else {
		escape_text(out, text, len - (len && text[len - 1] == '\n'));
	}
	return true;
}

void payload_print(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);
	const struct print_context context = {payload, symbols, printer->strings};
	const struct program *program = &printer->program;
	bool is_whole = payload->size >= program->min_size, printed = false;

	if (is_whole && program->needs_library)
		printed = traceevent_print(printer->library, out, &context);
	else if (is_whole && !program->failure && printer->text)
		printed = print_message(out, printer, &context);
	else if ((printed = is_whole && !program->failure))
		program_run(out, program, &context);
	if (!printed)
		fields_print(out, &context, printer->plans);
}

void payload_json(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);

	fields_json(out, &(struct print_context){payload, symbols, printer->strings},
		    printer->plans);
}

void payload_names_json(struct buf *out, const struct payload *payload)
{
	const struct printer *printer = prepare(payload->format->printer);

	value_names_json(out, &(struct print_context){payload, NULL, printer->strings},
			 printer->plans);
}

bool printer_print_name(struct buf *out, const struct payload *payload, const struct field *field)
{
	const struct printer *printer = prepare(payload->format->printer);

	return value_name_print(out, &(struct print_context){payload, NULL, printer->strings},
				field, printer->plans[field - payload->format->fields].name);
}

void payload_list(struct object *object, const struct payload *payload,
		  const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);

	fields_list(object, &(struct print_context){payload, symbols, printer->strings},
		    printer->plans);
}

struct datum payload_datum(const struct payload *payload, const struct field *field,
			   const struct symbolizer *symbols, struct buf *scratch)
{
	const struct printer *printer = prepare(payload->format->printer);
	size_t index = (size_t)(field - payload->format->fields);
	const struct field_plan common = {.type = {(uint8_t)field->size, field->is_signed}};

	return fields_datum(
		&(struct print_context){payload, symbols, printer->strings}, field,
		index < payload->format->common_count ? &common : &printer->plans[index], scratch);
}
