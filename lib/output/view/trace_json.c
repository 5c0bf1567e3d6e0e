#include "output/view/trace_json.h"

#include "base/escape.h"
#include "event/frames.h"
#include "event/syscall.h"
#include "output/view/annotations.h"
#include "output/view/columns.h"
#include "output/view/user_frames.h"
#include "output/view/values.h"
#include "syscall/print.h"

/* Up to the value of "event". */
static void print_head(const struct output *view, const struct event *event)
{
	const struct task *task = event->task;
	struct buf *out = &view->out->buf;

	buf_puts(out, "{\"ts\":");
	buf_u64(out, event->at.ts);
	buf_puts(out, ",\"cpu\":");
	buf_i64(out, event->at.cpu);
	if (event->at.instance && *event->at.instance->name) {
		buf_puts(out, ",\"instance\":");
		escape_json_str(out, event->at.instance->name);
	}
	if (task) {
		buf_puts(out, ",\"tid\":");
		buf_i64(out, task->tid);
		if (task->pid || !task->tid) {
			buf_puts(out, ",\"pid\":");
			buf_i64(out, task->pid);
		}
		buf_puts(out, ",\"comm\":");
		escape_json_str(out, event->comm);
	}
	if (task && view->display->show_flags) {
		buf_puts(out, ",\"flags\":\"");
		column_flags(out, &event->at);
		buf_putc(out, '"');
	}
	buf_puts(out, ",\"event\":");
}

/* `opening` ends with the quote that starts the value. */
static const struct name *print_name(const struct output *view, const char *opening, uint64_t addr)
{
	const struct name *name = names_get(view->names, addr);
	struct buf *out = &view->out->buf;

	buf_puts(out, opening);
	buf_add(out, name->text, name->len);
	buf_putc(out, '"');
	return name;
}

static void print_module(struct buf *out, const struct name *name)
{
	if (name->module)
		buf_printf(out, ",\"module\":\"%s\"", name->module);
}

static void print_exit_fields(const struct output *view, const struct event *event)
{
	struct buf *out = &view->out->buf;

	buf_puts(out, ",\"duration\":");
	buf_u64(out, event->duration);
	if (has_result(view, event)) {
		buf_puts(out, ",\"retval\":");
		print_result(view, event, true);
	}
	if (event->call->entry_lost)
		buf_puts(out, ",\"cut\":true");
}

static void print_call(const struct output *view, const struct event *event)
{
	const struct call *call = event->call;
	struct buf *out = &view->out->buf;
	bool is_start = event->kind != EVENT_LEAVE;

	buf_puts(out, event->kind == EVENT_FUNCTION ? "\"ftrace:function\""
		      : is_start		    ? "\"ftrace:funcgraph_entry\""
		      : event->exit_lost	    ? "\"kft:cut\""
						    : "\"ftrace:funcgraph_exit\"");
	print_module(out, print_name(view, ",\"fields\":{\"func\":\"", call->func));
	if (event->kind != EVENT_FUNCTION) {
		buf_puts(out, ",\"depth\":");
		buf_i64(out, (int64_t)sink_depth(view, event->task) - 1);
	}
	if (is_start && call->caller)
		print_name(view, ",\"caller\":\"", call->caller);
	if (is_start && view->display->show_args && call->args.count) {
		buf_puts(out, ",\"args\":{");
		print_args(view, call, true);
		buf_putc(out, '}');
	}
	if (!is_start && !event->exit_lost)
		print_exit_fields(view, event);
	if (event->split)
		print_split_json(out, event->split);
	buf_putc(out, '}');
}

static void print_plain(const struct output *view, const struct event *event)
{
	const struct format *format = event->payload.format;
	struct buf *out = &view->out->buf;

	if (!format) {
		buf_puts(out, "\"kft:unknown\",\"fields\":{}");
		return;
	}
	/* Two strings become one: the colon takes the place of the quotes between them. */
	escape_json_str(out, event->task_event ? OWN_SYSTEM : format->system);
	size_t joint = --out->len;

	escape_json_str(out, event->task_event ?: format->name);
	out->data[joint] = ':';
	buf_puts(out, ",\"fields\":");
	print_payload(view, &event->payload, true);
}

static void print_stack(const struct output *view, const struct event *event)
{
	struct buf *out = &view->out->buf;

	buf_puts(out, ",\"kstack\":[");
	size_t start = out->len;

	for (size_t i = tracer_frames(view->names, event); i < event->stack->depth; i++) {
		const struct name *name = names_get(view->names, event->stack->frames[i]);

		if (is_return_hook(view->names, event->stack->frames[i]))
			continue;
		buf_puts(out, out->len > start ? ",{\"addr\":\"" : "{\"addr\":\"");
		buf_hex(out, event->stack->frames[i]);
		buf_putc(out, '"');
		if (name->known) {
			print_name(view, ",\"func\":\"", event->stack->frames[i]);
			buf_puts(out, ",\"offset\":");
			buf_u64(out, name->offset);
			print_module(out, name);
		}
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
	if (kernel_stack_is_cut(view->names, event->stack))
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

/* One object, once the call has ended, with the time and the stack of its entry. */
static void print_syscall(const struct output *view, const struct event *event)
{
	const struct syscall *call = event->syscall;
	struct buf *out = &view->out->buf;

	if (call->state == SYSCALL_ENTERED)
		return;
	print_head(view,
		   &(struct event){.at = call->start, .task = event->task, .comm = event->comm});
	buf_puts(out, "\"kft:syscall\",\"fields\":");
	syscall_json_fields(out, call);
	if (call->stack)
		print_user_frames_json(view, call->stack);
	buf_puts(out, "}\n");
	writer_step(view->out);
}

void trace_json_event(void *self, const struct event *event)
{
	const struct output *view = self;
	struct buf *out = &view->out->buf;

	if (event->syscall) {
		print_syscall(view, event);
		return;
	}
	/* A lost entry's stand-in is only for the text view. An exit that was seen is a fact. */
	if (event->call && event->call->entry_lost &&
	    (event->kind == EVENT_ENTER || event->exit_lost))
		return;
	print_head(view, event);
	if (event->kind == EVENT_LOST)
		buf_printf(out, "\"kft:lost\",\"fields\":{\"count\":%llu}",
			   (unsigned long long)event->lost);
	else if (event->call)
		print_call(view, event);
	else
		print_plain(view, event);
	if (event->stack && !event->stack->user_only)
		print_stack(view, event);
	if (event->stack)
		print_user_frames_json(view, event->stack);
	if (event->user_stack)
		print_user_stack(out, event->user_stack);
	buf_puts(out, "}\n");
	writer_step(view->out);
}
