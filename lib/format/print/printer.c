#include "format/print/printer.h"

#include "base/escape.h"
#include "format/print/printk.h"
#include "format/print/program.h"

/* The events that carry a message, whose last newline is no part of it. */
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
	struct field_plan *plans; /* NULL until first used, like all that follows */
	struct program program;
	const struct field *ip, *text, *arguments; /* of a message */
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
	program_release(&printer->program);
	free(printer->plans);
	free(printer);
}

static void compile(struct printer *printer)
{
	const struct format *format = printer->format;

	printer->plans = fields_plan(format);
	program_compile(&printer->program, format, printer->plans);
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

void format_prepare(const struct format *format)
{
	prepare(format->printer);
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
	return prepare(printer)->program.needs_strings;
}

const char *printer_failure(struct printer *printer)
{
	return prepare(printer)->program.failure;
}

/* False if the text's address is not among the kernel's strings. */
static bool print_message(struct buf *out, const struct printer *printer,
			  const struct record *record)
{
	const struct payload *payload = record->payload;
	const struct conversion place = {.extension = "s",
					 .type = c_ulong(printer->format->machine)};
	struct bytes arguments;
	const char *text;
	size_t len;

	if (printer->text->kind == FIELD_STRING)
		text = payload_bytes(payload, printer->text, &len);
	else if ((text = map_get(record->strings, payload_number(payload, printer->text))))
		len = strlen(text);
	else
		return false;
	if (printer->ip) {
		pointer_print(out, &place, record, payload_number(payload, printer->ip));
		buf_puts(out, ": ");
	}
	if (printer->arguments && printer->text->kind != FIELD_STRING) {
		arguments.at = (const unsigned char *)payload_raw(payload, printer->arguments,
								  &arguments.len);
		printk_print(out, record, text, arguments);
	} else {
		escape_text(out, text, len - (len && text[len - 1] == '\n'));
	}
	return true;
}

void payload_print(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);
	const struct record record = {payload, symbols, printer->strings};
	bool usable = !printer->program.failure && payload->size >= printer->program.least_size;

	if (usable && !printer->text)
		program_run(out, &printer->program, &record);
	else if (!usable || !print_message(out, printer, &record))
		fields_print(out, &record, printer->plans);
}

void payload_json(struct buf *out, const struct payload *payload, const struct symbolizer *symbols)
{
	const struct printer *printer = prepare(payload->format->printer);

	fields_json(out, &(struct record){payload, symbols, printer->strings}, printer->plans);
}
