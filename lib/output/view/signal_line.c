#include "output/view/signal_line.h"

#include <signal.h>

#include "base/escape.h"
#include "syscall/print.h"

static int64_t number_of(const struct payload *payload, const char *name)
{
	return (int64_t)payload_number(payload, format_field(payload->format, name));
}

static void print_comm(struct buf *out, const struct payload *payload, const char *name)
{
	const struct field *field = format_field(payload->format, name);
	size_t len = 0;
	const char *bytes = field ? payload_bytes(payload, field, &len) : "";

	escape_text(out, bytes, strnlen(bytes, len));
}

static void print_origin(struct buf *out, const struct payload *payload)
{
	int sender = (int)number_of(payload, "sender");

	buf_puts(out, "SIG");
	print_signal_name(out, (uint64_t)number_of(payload, "sig"));
	if (number_of(payload, "core_dumped"))
		buf_puts(out, " (core dumped)");
	if (sender == SENDER_UNKNOWN) {
		buf_puts(out, ", sender unknown");
	} else if (sender == SENDER_KERNEL) {
		buf_puts(out, number_of(payload, "code") == SI_TIMER ? ", sent by a timer"
								     : ", sent by the kernel");
	} else {
		buf_puts(out, ", sent by ");
		print_comm(out, payload, "sender_comm");
		buf_printf(out, "-%d", sender);
	}
	if (number_of(payload, "addr"))
		buf_printf(out, " for a fault at %#llx",
			   (unsigned long long)number_of(payload, "addr"));
}

void print_signal_line(struct writer *output, const struct event *event)
{
	const struct payload *payload = &event->payload;
	struct buf *out = &output->buf;

	if (payload->format->id == SIGNAL_TYPE_DELIVERED) {
		escape_text_str(out, event->comm);
		buf_printf(out, "/%d received ", event->task->tid);
		print_origin(out, payload);
		return;
	}
	print_comm(out, payload, "comm");
	buf_printf(out, "/%d ", (int)number_of(payload, "pid"));
	if (!number_of(payload, "sig")) {
		buf_printf(out, "exited with status %d", (int)number_of(payload, "exit_code"));
		return;
	}
	writer_color(output, COLOR_RED);
	buf_puts(out, "killed by ");
	print_origin(out, payload);
	writer_color(output, COLOR_OFF);
}
