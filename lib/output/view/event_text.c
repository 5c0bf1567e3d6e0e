#include "output/view/event_text.h"

#include "base/escape.h"
#include "base/table.h"
#include "event/frames.h"
#include "event/unknown.h"
#include "output/view/user_frames.h"
#include "output/view/values.h"
#include "syscall/print.h"

#define COMM_WIDTH 16
#define TID_WIDTH 5
#define NAME_WIDTH 20

static const struct buf *who_text(struct who_column *who, const struct event *event,
				  struct shown_tid id, bool has_cpu)
{
	struct buf *out = &who->text;

	if (who_column_holds(who, event->comm, id, event->at.cpu))
		return out;
	buf_fill(out, ' ', COMM_WIDTH - (ptrdiff_t)strlen(event->comm));
	escape_text_str(out, event->comm);
	buf_putc(out, '-');
	size_t start = out->len;

	column_tid(out, id);
	buf_fill(out, ' ', TID_WIDTH - (ptrdiff_t)(out->len - start));
	buf_puts(out, " [");
	if (has_cpu)
		buf_u64_padded(out, (uint64_t)event->at.cpu, 3, '0');
	else
		buf_puts(out, "  ?");
	buf_puts(out, "] ");
	return out;
}

/* `name` lasts as long as the view. */
static const struct buf *name_text(struct event_text *text, const char *name)
{
	struct buf *made = map_get(&text->name_texts, (uintptr_t)name);

	if (made)
		return made;
	struct writer out = {.color = text->view->out->color};

	buf_puts(&out.buf, ": ");
	writer_color(&out, COLOR_CYAN);
	escape_text_str(&out.buf, name);
	buf_putc(&out.buf, ':');
	writer_color(&out, COLOR_OFF);
	buf_fill(&out.buf, ' ', MAX(NAME_WIDTH - (ptrdiff_t)strlen(name), 0) + 1);
	made = mem_zalloc(sizeof(*made));
	*made = out.buf;
	map_put(&text->name_texts, (uintptr_t)name, made);
	return made;
}

static void print_head(struct event_text *text, const struct event *event, const char *name)
{
	if (text->is_bare) {
		escape_text_str(&text->view->out->buf, name);
		buf_puts(&text->view->out->buf, ": ");
		return;
	}
	int lacks = text->view->display->lacks;
	const struct buf *who =
		who_text(&text->who[(unsigned int)event->at.cpu % WHO_COLUMNS], event,
			 shown_tid_of(text->view, event->task), !(lacks & LACKS_CPUS));
	const struct buf *what = name_text(text, name);
	struct buf *out = &text->view->out->buf;

	column_instance(out, &event->at);
	buf_add(out, who->data, who->len);
	if (text->view->display->show_flags) {
		column_flags(out, &event->at);
		buf_putc(out, ' ');
	}
	if (lacks & LACKS_TIMES)
		buf_puts(out, "           ?");
	else
		column_timestamp(out, &event->at);
	buf_add(out, what->data, what->len);
}

/* "=> NAME (ADDRESS)". Stacks are most of the lines where there are any, so no printf. */
static void print_frame(const struct output *view, uint64_t addr)
{
	const struct name *name = names_get(view->names, addr);
	struct buf *out = &view->out->buf;

	buf_puts(out, "=> ");
	buf_add(out, name->text, name->len);
	if (is_stand_in_address(addr)) {
		buf_putc(out, '\n');
		return;
	}
	size_t prefix = out->len;

	buf_hex(out, addr);
	out->data[prefix] = ' ';
	out->data[prefix + 1] = '(';
	buf_puts(out, ")\n");
}

static void print_stack(struct event_text *text, const struct event *event)
{
	const struct output *view = text->view;
	struct buf *out = &view->out->buf;

	print_head(text, event, event->stack->user_only ? "user_stack" : "kernel_stack");
	buf_puts(out, event->stack->user_only ? "<user stack trace >\n" : "<stack trace >\n");
	for (size_t i = tracer_frames(view->names, event); i < event->stack->depth; i++) {
		if (!is_return_hook(view->names, event->stack->frames[i]))
			print_frame(view, event->stack->frames[i]);
	}
	if (kernel_stack_is_cut(view->names, event->stack))
		buf_puts(out, "=> [kernel stack cut short]\n");
	print_user_frames(view, event->stack);
}

static void print_user_stack(struct event_text *text, const struct event *event)
{
	const struct output *view = text->view;
	struct buf *out = &view->out->buf;

	print_head(text, event, "user_stack");
	buf_puts(out, "<user stack trace >\n");
	for (size_t i = 0; i < event->user_stack->depth; i++) {
		buf_puts(out, "=> ");
		buf_hex(out, event->user_stack->frames[i]);
		buf_putc(out, '\n');
	}
}

static void print_function(struct event_text *text, const struct event *event)
{
	const struct output *view = text->view;
	const struct call *call = event->call;
	struct buf *out = &view->out->buf;

	print_head(text, event, "function");
	buf_puts(out, names_get(view->names, call->func)->text);
	if (call->caller) {
		buf_puts(out, " <-- ");
		buf_puts(out, names_get(view->names, call->caller)->text);
	}
	buf_putc(out, '\n');
}

static void print_plain(struct event_text *text, const struct event *event)
{
	const struct output *view = text->view;
	const struct format *format = event->payload.format;
	struct buf *out = &view->out->buf;

	if (format && event->stack && str_eq(format->name, "kernel_stack"))
		return;
	if (format && event->user_stack && str_eq(format->name, "user_stack"))
		return;
	print_head(text, event, event->task_event ?: format ? format->name : "unknown");
	if (format)
		print_payload(view, &event->payload, false);
	else
		buf_printf(out, "%u bytes in a format that is not known", event->payload.size);
	buf_putc(out, '\n');
}

/* The entry says what was asked, and the exit all of it, with the kernel's work between them. */
static void print_syscall(struct event_text *text, const struct event *event)
{
	const struct output *view = text->view;
	const struct syscall *call = event->syscall;
	struct buf *out = &view->out->buf;

	print_head(text, event, call->state == SYSCALL_ENTERED ? "syscall" : "syscall_exit");
	syscall_print_call(view->out, call);
	if (call->state != SYSCALL_ENTERED)
		syscall_print_ending(view->out, call);
	if (syscall_has_duration(call)) {
		buf_puts(out, " <");
		buf_duration(out, (int64_t)call->duration);
		buf_putc(out, '>');
	}
	buf_putc(out, '\n');
}

static void print_loss(const struct output *view, const struct event *event)
{
	column_instance(&view->out->buf, &event->at);
	writer_color(view->out, COLOR_RED);
	buf_printf(&view->out->buf, "CPU:%d [LOST ", event->at.cpu);
	if (event->lost)
		buf_printf(&view->out->buf, "%llu ", (unsigned long long)event->lost);
	buf_puts(&view->out->buf, "EVENTS]");
	writer_color(view->out, COLOR_OFF);
	buf_putc(&view->out->buf, '\n');
}

void event_text_print(struct event_text *text, const struct event *event)
{
	if (event->syscall)
		print_syscall(text, event);
	else if (event->kind == EVENT_PLAIN)
		print_plain(text, event);
	else if (event->kind == EVENT_FUNCTION)
		print_function(text, event);
	else if (event->kind == EVENT_LOST)
		print_loss(text->view, event);
	if (event->stack)
		print_stack(text, event);
	if (event->user_stack)
		print_user_stack(text, event);
}

void event_text_release(struct event_text *text)
{
	for (size_t i = 0; i < WHO_COLUMNS; i++)
		buf_release(&text->who[i].text);
	map_each(slot, &text->name_texts)
		buf_release(slot->value);
	map_release_values(&text->name_texts);
}
