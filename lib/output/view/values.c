#include "output/view/values.h"

#include "base/errnos.h"
#include "base/escape.h"
#include "event/outcome.h"

static const struct prototype *prototype_of(const struct output *view, const struct call *call)
{
	return names_prototype(view->names, names_get(view->names, call->func));
}

/* A value narrower than its register has rubbish above it. */
static void print_value(struct buf *out, uint64_t value, struct value_type type, bool json)
{
	unsigned int spare = type.size && type.size < 8 ? 64 - 8 * type.size : 0;

	value <<= spare;
	if (type.kind == VALUE_SIGNED) {
		buf_i64(out, (int64_t)value >> spare);
	} else if (type.kind == VALUE_BOOL) {
		buf_puts(out, value ? "true" : "false");
	} else if (type.kind == VALUE_UNSIGNED) {
		buf_u64(out, value >> spare);
	} else {
		buf_fill(out, '"', json);
		buf_hex(out, value >> spare);
		buf_fill(out, '"', json);
	}
}

void print_args(const struct output *view, const struct call *call, bool json)
{
	const struct prototype *prototype = prototype_of(view, call);
	struct buf *out = &view->out->buf;
	size_t count = prototype ? MIN(prototype->count, call->args.count) : 0;

	for (size_t i = 0; i < count; i++) {
		const struct parameter *parameter = &prototype->parameters[i];

		if (i)
			buf_puts(out, json ? "," : ", ");
		(json ? escape_json_str : escape_text_str)(out, parameter->name);
		buf_putc(out, json ? ':' : '=');
		print_value(out, call->args.values[i], parameter->type, json);
	}
	if (!json && (!prototype || prototype->has_more || count < prototype->count))
		buf_puts(out, count ? ", ..." : "...");
}

bool has_result(const struct output *view, const struct event *leave)
{
	if (!(leave->has_retval || leave->retval_missing) || !view->display->show_retval)
		return false;
	const struct prototype *prototype = prototype_of(view, leave->call);

	return !prototype || prototype->result.kind != VALUE_VOID;
}

void print_result(const struct output *view, const struct event *leave, bool json)
{
	const struct prototype *prototype = prototype_of(view, leave->call);
	struct value_type type = prototype ? prototype->result : (struct value_type){0};
	struct outcome outcome = outcome_of(&type, leave->retval, sizeof(leave->retval));
	bool in_hex = view->display->retval_hex && !json;
	int error = leave->error ?: outcome.kind == OUTCOME_FAILED && !in_hex ? outcome.error : 0;
	struct buf *out = &view->out->buf;

	if (!prototype || in_hex)
		type.kind = VALUE_POINTER;
	if (!leave->has_retval)
		buf_puts(out, json ? "null" : "?");
	else if (json && error && !prototype)
		buf_i64(out, -error);
	else if (json || !error)
		print_value(out, leave->retval, type, json);
	if (leave->has_retval && error)
		buf_printf(out, json ? ",\"error\":\"%s\"" : "-%s", errno_name(error));
}

static void fill_text(struct buf *out, const struct filling *filling)
{
	payload_print(out, &(struct payload){filling->what, filling->bytes, (uint32_t)filling->len},
		      filling->context);
}

static void fill_json(struct buf *out, const struct filling *filling)
{
	payload_json(out, &(struct payload){filling->what, filling->bytes, (uint32_t)filling->len},
		     filling->context);
}

void print_payload(const struct output *view, const struct payload *payload, bool json)
{
	const struct filling filling = {json ? fill_json : fill_text, payload->format,
					&view->names->source.symbols, payload->data, payload->size};

	if (format_prepare(payload->format) && view->out->chunks)
		writer_leave_gap(view->out, &filling);
	else
		filling.fill(&view->out->buf, &filling);
}
