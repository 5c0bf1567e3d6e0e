#include "output/view/values.h"

#include "base/errnos.h"
#include "base/escape.h"
#include "event/call_values.h"
#include "event/outcome.h"

static const struct prototype *prototype_of(const struct output *view, const struct call *call)
{
	return names_prototype(view->names, names_get(view->names, call->func));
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
		datum_print(out, typed_datum(call->args.values[i], parameter->type), json);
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

struct datum result_datum(const struct output *view, const struct event *leave, bool json,
			  const char **error_name)
{
	const struct prototype *prototype = prototype_of(view, leave->call);
	struct value_type type = prototype ? prototype->result : (struct value_type){0};
	struct outcome outcome = outcome_of(&type, leave->retval, sizeof(leave->retval));
	bool in_hex = view->display->retval_hex && !json;
	int error = leave->error ?: outcome.kind == OUTCOME_FAILED && !in_hex ? outcome.error : 0;

	if (!prototype || in_hex)
		type.kind = VALUE_POINTER;
	*error_name = leave->has_retval && error ? errno_name(error) : NULL;
	if (!leave->has_retval)
		return (struct datum){.kind = DATUM_NULL};
	return error && !prototype ? NUMBER_DATUM(DATUM_SIGNED, -error)
				   : typed_datum(leave->retval, type);
}

void print_result(const struct output *view, const struct event *leave, bool json)
{
	const char *error;
	struct datum result = result_datum(view, leave, json, &error);

	if (json || !error)
		datum_print(&view->out->buf, result, json);
	if (error)
		buf_printf(&view->out->buf, json ? ",\"error\":\"%s\"" : "-%s", error);
}

static void fill_text(struct buf *out, const struct filling *filling)
{
	payload_print(out, &(struct payload){filling->what, filling->bytes, (uint32_t)filling->len},
		      filling->context);
}

static void fill_json(struct buf *out, const struct filling *filling)
{
	const struct payload payload = {filling->what, filling->bytes, (uint32_t)filling->len};

	payload_json(out, &payload, filling->context);
	payload_names_json(out, &payload);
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
