#include "output/view/trace_json.h"

#include "base/escape.h"
#include "event/frames.h"
#include "event/syscall.h"
#include "event/unknown.h"
#include "output/view/annotations.h"
#include "output/view/columns.h"
#include "output/view/explain_json.h"
#include "output/view/user_frames.h"
#include "output/view/values.h"
#include "syscall/print.h"

/* A system call is one object, once it has ended, with the time and the stack of its entry. */
bool trace_json_shows(const struct output *view, const struct event *event,
		      struct shown_event *shown)
{
	const struct syscall *syscall = event->syscall;
	const struct task *task = event->task;

	if (syscall && syscall->state == SYSCALL_ENTERED)
		return false;
	/* A lost entry's stand-in is only for the text view. An exit that was seen is a fact. */
	if (event->call && event->call->entry_lost &&
	    (event->kind == EVENT_ENTER || event->exit_lost))
		return false;
	*shown = (struct shown_event){
		.event = event,
		.at = syscall ? &syscall->start : &event->at,
		.kernel_stack =
			syscall || !event->stack || event->stack->user_only ? NULL : event->stack,
		.unwound_stack = syscall ? syscall->stack : event->stack,
		.user_stack = syscall ? NULL : event->user_stack,
		.has_task = task,
		.has_pid = task && (task->pid || !task->tid),
		.tid = task ? task->tid : -1,
		.ns_tid = task ? task->ns_tid : 0,
		.pid = task ? task->pid : -1,
		.depth = task && event->call ? (int)sink_depth(view, task) - 1 : 0,
	};
	return true;
}

const char *trace_json_fixed_name(const struct event *event)
{
	if (event->syscall)
		return "kft:syscall";
	if (event->kind == EVENT_LOST)
		return "kft:lost";
	if (!event->call)
		return event->payload.format ? NULL : "kft:unknown";
	return event->kind == EVENT_FUNCTION ? "ftrace:function"
	       : event->kind != EVENT_LEAVE  ? "ftrace:funcgraph_entry"
	       : event->exit_lost	     ? "kft:cut"
					     : "ftrace:funcgraph_exit";
}

void trace_json_print_name(struct buf *out, const struct event *event)
{
	const struct format *format = event->payload.format;

	/* Two strings become one: the colon takes the place of the quotes between them. */
	escape_json_str(out, event->task_event ? OWN_SYSTEM : format->system);
	size_t joint = --out->len;

	escape_json_str(out, event->task_event ?: format->name);
	out->data[joint] = ':';
}

/* Up to the value of "event". */
static void print_head(const struct output *view, const struct shown_event *shown)
{
	const struct event_header *at = shown->at;
	struct buf *out = &view->out->buf;
	int lacks = view->display->lacks;

	buf_puts(out, "{\"ts\":");
	if (lacks & (shown->event->call ? LACKS_CALL_TIMES : LACKS_TIMES))
		buf_puts(out, "null");
	else
		buf_u64(out, at->ts);
	buf_puts(out, ",\"cpu\":");
	if (lacks & LACKS_CPUS)
		buf_puts(out, "null");
	else
		buf_i64(out, at->cpu);
	if (at->instance && *at->instance->name) {
		buf_puts(out, ",\"instance\":");
		escape_json_str(out, at->instance->name);
	}
	if (shown->has_task && !is_unknown_tid(shown->tid)) {
		buf_puts(out, ",\"tid\":");
		buf_i64(out, shown->tid);
		if (shown->ns_tid)
			buf_printf(out, ",\"ns_tid\":%d", shown->ns_tid);
		if (shown->has_pid) {
			buf_puts(out, ",\"pid\":");
			buf_i64(out, shown->pid);
		}
		buf_puts(out, ",\"comm\":");
		escape_json_str(out, shown->event->comm);
	}
	if (shown->has_task && view->display->show_flags) {
		buf_puts(out, ",\"flags\":\"");
		column_flags(out, at);
		buf_putc(out, '"');
	}
	buf_puts(out, ",\"event\":");
}

FOLDED struct datum name_datum(const struct name *name)
{
	return (struct datum){DATUM_WORD, .text = name->text, name->len};
}

static void describe_exit(const struct output *view, const struct event *event,
			  struct object *object)
{
	const char *error = NULL;

	if (!(view->display->lacks & LACKS_DURATIONS))
		object_add(object, "duration", NUMBER_DATUM(DATUM_UNSIGNED, event->duration));
	if (has_result(view, event))
		object_add(object, "retval", result_datum(view, event, true, &error));
	if (error)
		object_add(object, "error", WORD_DATUM(error));
	if (event->call->entry_lost)
		object_add(object, "cut", NUMBER_DATUM(DATUM_BOOL, true));
}

static void describe_call(const struct output *view, const struct shown_event *shown,
			  struct object *object)
{
	const struct event *event = shown->event;
	const struct call *call = event->call;
	const struct name *name = names_get(view->names, call->func);
	bool is_start = event->kind != EVENT_LEAVE;

	object_add(object, "func", name_datum(name));
	if (name->module)
		object_add(object, "module", WORD_DATUM(name->module));
	if (event->kind != EVENT_FUNCTION)
		object_add(object, "depth", NUMBER_DATUM(DATUM_SIGNED, shown->depth));
	if (is_start && call->caller)
		object_add(object, "caller", name_datum(names_get(view->names, call->caller)));
	if (is_start && view->display->show_args && call->args.count &&
	    object_nest(object, "args")) {
		buf_putc(object->out, '{');
		print_args(view, call, true);
		buf_putc(object->out, '}');
	}
	if (!is_start && !event->exit_lost)
		describe_exit(view, event, object);
	if (event->split && object_nest(object, "split"))
		print_split_json(object->out, event->split);
	if (event->waits && object_nest(object, "parts"))
		parts_print_json(view, event->waits);
}

void trace_json_describe(const struct output *view, const struct shown_event *shown,
			 struct object *object)
{
	const struct event *event = shown->event;

	if (event->syscall)
		syscall_describe(object, event->syscall);
	else if (event->kind == EVENT_LOST)
		object_add(object, "count", NUMBER_DATUM(DATUM_UNSIGNED, event->lost));
	else if (event->call)
		describe_call(view, shown, object);
	else if (event->payload.format)
		payload_list(object, &event->payload, &view->names->source.symbols);
}

void trace_json_kernel_stack(const struct output *view, const struct stack *stack, size_t first)
{
	struct buf *out = &view->out->buf;

	buf_puts(out, ",\"kstack\":[");
	size_t start = out->len;

	for (size_t i = first; i < stack->depth; i++) {
		const struct name *name = names_get(view->names, stack->frames[i]);

		if (is_return_hook(view->names, stack->frames[i]))
			continue;
		bool has_address = !is_stand_in_address(stack->frames[i]);

		buf_puts(out, out->len > start ? ",{" : "{");
		if (has_address) {
			buf_puts(out, "\"addr\":\"");
			buf_hex(out, stack->frames[i]);
			buf_putc(out, '"');
		}
		if (name->known) {
			struct object frame = {out, .has_members = has_address};

			object_add(&frame, "func", name_datum(name));
			if (has_address && !(view->display->lacks & LACKS_OFFSETS))
				object_add(&frame, "offset",
					   NUMBER_DATUM(DATUM_UNSIGNED, name->offset));
			if (name->module)
				object_add(&frame, "module", WORD_DATUM(name->module));
		}
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
	if (kernel_stack_is_cut(view->names, stack))
		buf_puts(out, ",\"kstack_end\":\"cut\"");
}

static void print_user_stack(struct buf *out, const struct stack *stack)
{
	buf_puts(out, ",\"ustack\":[");
	for (size_t i = 0; i < stack->depth; i++) {
		buf_puts(out, i ? ",{\"addr\":\"" : "{\"addr\":\"");
		buf_hex(out, stack->frames[i]);
		buf_puts(out, "\"}");
	}
	buf_putc(out, ']');
}

void trace_json_print(const struct output *view, const struct shown_event *shown)
{
	const struct event *event = shown->event;
	const char *name = trace_json_fixed_name(event);
	struct buf *out = &view->out->buf;

	print_head(view, shown);
	if (name) {
		datum_print(out, WORD_DATUM(name), true);
		buf_puts(out, ",\"fields\":{");
		trace_json_describe(view, shown, &(struct object){.out = out});
		buf_putc(out, '}');
	} else {
		trace_json_print_name(out, event);
		buf_puts(out, ",\"fields\":");
		print_payload(view, &event->payload, true);
	}
	if (shown->kernel_stack)
		trace_json_kernel_stack(view, event->stack, tracer_frames(view->names, event));
	if (shown->unwound_stack)
		print_user_frames_json(view, shown->unwound_stack);
	if (shown->user_stack)
		print_user_stack(out, shown->user_stack);
	buf_putc(out, '}');
}

void trace_json_event(void *self, const struct event *event)
{
	const struct output *view = self;
	struct shown_event shown;

	if (!trace_json_shows(view, event, &shown))
		return;
	trace_json_print(view, &shown);
	buf_putc(&view->out->buf, '\n');
	writer_step(view->out);
}
