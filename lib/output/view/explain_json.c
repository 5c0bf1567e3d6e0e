#include "output/view/explain_json.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/view/trace_json.h"
#include "output/view/user_frames.h"

static void print_states(const struct output *view, const struct parts *parts,
			 const struct part *waker);

static void print_stack(const struct output *view, const struct stack *stack)
{
	if (!stack)
		return;
	trace_json_kernel_stack(view, stack, 0);
	print_user_frames_json(view, stack);
}

static void print_task(struct buf *out, int tid, const char *comm)
{
	buf_printf(out, "\"tid\":%d,\"comm\":", tid);
	escape_json_str(out, comm);
}

static void print_waker(const struct output *view, const struct parts *parts,
			const struct part *waker)
{
	static const char *const contexts[] = {"task", "softirq", "irq", "nmi"};
	struct buf *out = &view->out->buf;

	buf_printf(out, ",\"waker\":{\"context\":\"%s\"", contexts[waker->context]);
	if (!waker->context) {
		buf_putc(out, ',');
		print_task(out, waker->tid, waker->comm);
	}
	print_stack(view, waker->stack);
	if (part_skip(parts, waker) != waker + 1) {
		buf_puts(out, ",\"parts\":");
		print_states(view, parts, waker);
	}
	buf_putc(out, '}');
}

static void print_causes(const struct output *view, const struct parts *parts,
			 const struct part *state)
{
	struct buf *out = &view->out->buf;
	bool is_open = false;

	parts_each(cause, parts, state) {
		if (cause->kind == PART_WAKER && cause == state + 1) {
			print_waker(view, parts, cause);
			return;
		}
		buf_puts(out, is_open			? ",{"
			      : cause->kind == PART_HOT ? ",\"samples\":[{"
							: ",\"behind\":[{");
		is_open = true;
		if (cause->kind == PART_HOT) {
			buf_printf(out, "\"count\":%" PRIu32, cause->count);
			print_stack(view, cause->stack);
		} else {
			print_task(out, cause->tid, cause->comm);
			buf_printf(out, ",\"duration\":%" PRIu64, cause->duration);
		}
		buf_putc(out, '}');
	}
	buf_puts(out, is_open ? "]" : "");
}

static void print_states(const struct output *view, const struct parts *parts,
			 const struct part *waker)
{
	static const char *const states[PART_KINDS] = {
		[PART_RUNNING] = "running",   [PART_ASLEEP] = "asleep",
		[PART_RUNNABLE] = "runnable", [PART_INTERRUPT] = "interrupt",
		[PART_UNBORN] = "unborn",
	};
	struct buf *out = &view->out->buf;
	size_t count = 0;

	buf_putc(out, '[');
	parts_each(state, parts, waker) {
		buf_printf(out, "%s{\"state\":\"%s\",\"duration\":%" PRIu64 ",\"count\":%" PRIu32,
			   count++ ? "," : "", states[state->kind] ?: "unknown", state->duration,
			   state->count);
		if (state->kind == PART_RUNNABLE)
			buf_printf(out, ",\"cpu\":%d", state->cpu);
		print_stack(view, state->stack);
		print_causes(view, parts, state);
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

void parts_print_json(const struct output *view, const struct parts *parts)
{
	print_states(view, parts, NULL);
}

void explanation_print_json(const struct output *view, const struct explanation *call)
{
	struct buf *out = &view->out->buf;

	buf_printf(out, "{\"ts\":%" PRIu64 ",", call->start);
	print_task(out, call->tid, call->comm);
	if (call->ns_tid)
		buf_printf(out, ",\"ns_tid\":%d", call->ns_tid);
	buf_puts(out, ",\"func\":");
	escape_json_str(out, call->func);
	buf_puts(out, ",\"call\":");
	escape_json_str(out, call->text);
	buf_printf(out, ",\"duration\":%" PRIu64 ",", call->duration);
	buf_puts(out, call->flags & CALL_BEGAN_EARLIER ? "\"began_earlier\":true," : "");
	buf_puts(out, call->flags & CALL_UNFINISHED ? "\"unfinished\":true," : "");
	buf_puts(out, "\"parts\":");
	parts_print_json(view, &call->parts);
	buf_puts(out, "}\n");
	writer_step(view->out);
}
