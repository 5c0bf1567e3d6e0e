#include "output/view/values.h"

#include "base/errnos.h"
#include "base/escape.h"
#include "base/pattern.h"
#include "event/outcome.h"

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
	if (!(leave->has_retval || leave->retval_missing) || !view->options->show_retval)
		return false;
	const struct prototype *prototype = prototype_of(view, leave->call);

	return !prototype || prototype->result.kind != VALUE_VOID;
}

void print_result(const struct view *view, const struct event *leave, bool json)
{
	const struct prototype *prototype = prototype_of(view, leave->call);
	struct value_type type = prototype ? prototype->result : (struct value_type){0};
	struct outcome outcome = outcome_of(&type, leave->retval, sizeof(leave->retval));
	bool in_hex = view->options->retval_hex && !json;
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

void print_payload(const struct view *view, const struct payload *payload, bool json)
{
	const struct filling filling = {json ? fill_json : fill_text, payload->format,
					&view->names->source.symbols, payload->data, payload->size};

	if (format_prepare(payload->format) && view->out->chunks)
		writer_leave_gap(view->out, &filling);
	else
		filling.fill(&view->out->buf, &filling);
}

static bool matches_any(const struct name *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (glob_matches(*globs, name->text))
			return true;
	return false;
}

/* What lies between a hit and the taking of its stack, for a tracepoint, a probe or a chain. */
static const char *const tracer_globs[] = {
	"trace_event_*",
	"__traceiter_*",
	"trace_buffer_*",
	"__trace_stack",
	"trace_syscall_*",
	"syscall_trace_enter*",
	"*ftrace_*",
	"function_*trace_call",
	"*kprobe_*",
	"*kretprobe*",
	"*rethook*",
	"*_pre_handler",
	"optimized_callback",
	"*uprobe*",
	"*uretprobe*",
	"handler_chain",
	"*eprobe_*",
	"event_triggers_*",
	"__trace_trigger_soft_disabled",
	"event_hist_trigger",
	"hist_trigger_*",
	"action_trace",
	"trace_synth",
	NULL,
};

/* Return addresses that a tracer has planted. The kernel cannot unwind through two at once. */
static const char *const return_hooks[] = {"return_to_handler", "arch_rethook_trampoline",
					   "__kretprobe_trampoline", NULL};

enum {
	FRAME_CHECKED = 1 << 0,
	FRAME_TRACER = 1 << 1,
	FRAME_HOOK = 1 << 2,
	FRAME_UPROBE = 1 << 3, /* all that led to it is the trap of a probe in a program */
};

static unsigned int frame_kind(struct name *name)
{
	if (name->frame_kind)
		return name->frame_kind;
	/* Trampolines are made as tracing starts, after the symbols were read. */
	bool is_tracer = !name->known || matches_any(name, tracer_globs);

	return name->frame_kind =
		       FRAME_CHECKED | (is_tracer ? FRAME_TRACER : 0) |
		       (matches_any(name, return_hooks) ? FRAME_HOOK : 0) |
		       (glob_matches("u*probe_dispatcher", name->text) ? FRAME_UPROBE : 0);
}

bool is_return_hook(const struct view *view, uint64_t frame)
{
	return frame_kind(names_get(view->names, frame)) & FRAME_HOOK;
}

bool kernel_stack_is_cut(const struct view *view, const struct stack *stack)
{
	return stack->depth && is_return_hook(view, stack->frames[stack->depth - 1]);
}

size_t tracer_frames(const struct view *view, const struct event *event)
{
	uint64_t func = event->call ? names_start_of(view->names, event->call->func) : 0;

	for (size_t count = 0; count < event->stack->depth; count++) {
		struct name *name = names_get(view->names, event->stack->frames[count]);

		if (event->stack->frames[count] - name->offset == func ||
		    !(frame_kind(name) & FRAME_TRACER))
			return count;
		if (frame_kind(name) & FRAME_UPROBE)
			return event->stack->depth;
	}
	return 0;
}
