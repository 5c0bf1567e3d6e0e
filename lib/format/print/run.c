#include "format/print/program.h"

#include "format/decoding.h"
#include "format/print/limits.h"

static void print_pointer(struct buf *out, struct evaluation *evaluation, const struct term *term,
			  const struct conversion *conversion)
{
	const struct print_context *context = evaluation->context;

	term = term_choose(evaluation, term);
	if (!term_is_bytes(term))
		pointer_print(out, conversion, context, term_number(evaluation, term));
	else if (!pointer_print_bytes(out, conversion, context->payload->format->machine,
				      term_bytes(evaluation, term)))
		evaluation->unknown = true;
}

/* The decoded form also replaces the "0x" that the format has before a hex number. */
static bool print_decoded(struct buf *out, const struct step *step,
			  const struct print_context *context)
{
	size_t prefix = step->text_len >= 2 && !memcmp(out->data + out->len - 2, "0x", 2) ? 2 : 0;

	out->len -= prefix;
	if (payload_print_decoded(out, context->payload, step->value->field))
		return true;
	buf_add(out, "0x", prefix);
	return false;
}

static void run_step(struct buf *out, const struct step *step, const struct print_context *context)
{
	const struct conversion *conversion = &step->conversion;
	struct evaluation evaluation = {.context = context};
	struct conversion adjusted;
	size_t start = out->len;

	if (step->value->field && step->value->field->decoding && print_decoded(out, step, context))
		return;
	if (step->width || step->precision) {
		adjusted = *conversion;
		conversion = &adjusted;
		if (step->width)
			conversion_set_width(&adjusted,
					     (int64_t)term_number(&evaluation, step->width));
		if (step->precision)
			conversion_set_precision(
				&adjusted, (int64_t)term_number(&evaluation, step->precision));
	}
	if (conversion->kind == 's') {
		term_print(out, &evaluation, step->value, conversion);
		conversion_pad(out, conversion, start);
	} else if (conversion->kind == 'p') {
		print_pointer(out, &evaluation, step->value, conversion);
	} else {
		conversion_integer(out, conversion,
				   step->value->kind == TERM_FIELD
					   ? payload_number(context->payload, step->value->field)
					   : term_number(&evaluation, step->value));
	}
	if (evaluation.unknown) {
		out->len = start;
		buf_puts(out, PRINT_UNKNOWN);
	}
}

void program_run(struct buf *out, const struct program *program,
		 const struct print_context *context)
{
	const char *text = program->text.data;
	size_t start = out->len;

	vec_each(step, &program->steps) {
		buf_add(out, text + step->text_start, step->text_len);
		run_step(out, step, context);
		if (out->len - start > PRINT_MAX_OUTPUT)
			return;
	}
	buf_add(out, text + program->tail_start, program->text.len - program->tail_start);
}
