#include "view/values.h"

#include "base/escape.h"
#include "base/pattern.h"

static const struct prototype *prototype_of(const struct view *view, const struct call *call)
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

void print_args(const struct view *view, const struct call *call, bool json)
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

bool has_result(const struct view *view, const struct event *leave)
{
	if (!leave->has_retval || !view->options->show_retval)
		return false;
	const struct prototype *prototype = prototype_of(view, leave->call);

	return !prototype || prototype->result.kind != VALUE_VOID;
}

void print_result(const struct view *view, const struct event *leave, bool json)
{
	const struct prototype *prototype = prototype_of(view, leave->call);
	struct value_type type = prototype ? prototype->result : (struct value_type){0};

	if (!prototype || (view->options->retval_hex && !json))
		type.kind = VALUE_POINTER;
	print_value(&view->out->buf, leave->retval, type, json);
}

static bool is_tracer_frame(const struct name *name)
{
	static const char *const frames[] = {
		"trace_event_*",  "__traceiter_*",
		"ftrace_*",	  "__ftrace_*",
		"__trace_stack",  "function_*trace_call",
		"kprobe_*",	  "kretprobe_*",
		"trace_buffer_*", "arch_ftrace_ops_list_func",
	};

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		if (glob_matches(frames[i], name->text))
			return true;
	/* Trampolines are made as tracing starts, after the symbols were read. */
	return !name->known;
}

size_t tracer_frames(const struct view *view, const struct event *event)
{
	uint64_t func = event->call ? event->call->func : 0;
	size_t count = 0;

	for (; count < event->stack->depth; count++) {
		const struct name *name = names_get(view->names, event->stack->frames[count]);

		if (event->stack->frames[count] - name->offset == func || !is_tracer_frame(name))
			return count;
	}
	return 0;
}
