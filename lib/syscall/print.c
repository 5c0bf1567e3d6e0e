#include "syscall/print.h"

#include "base/escape.h"

static void print_args(struct buf *out, const struct syscall *call, bool json)
{
	for (size_t i = 0; i < call->signature->count; i++) {
		const char *name = call->signature->args[i].name;

		buf_puts(out, !i ? "" : json ? "," : ", ");
		(json ? escape_json_str : escape_text_str)(out, name);
		buf_puts(out, json ? ":" : ": ");
		buf_i64(out, (int64_t)call->args[i]);
	}
}

void syscall_print_args(struct buf *out, const struct syscall *call)
{
	print_args(out, call, false);
}

void syscall_print_result(struct buf *out, const struct syscall *call)
{
	if (call->state == SYSCALL_RETURNED)
		buf_i64(out, call->ret);
	else
		buf_putc(out, '?');
}

void syscall_json_args(struct buf *out, const struct syscall *call)
{
	buf_putc(out, '{');
	print_args(out, call, true);
	buf_putc(out, '}');
}

void syscall_json_fields(struct buf *out, const struct syscall *call)
{
	buf_printf(out, "{\"name\":\"%s\",\"args\":", call->signature->name);
	syscall_json_args(out, call);
	if (call->state == SYSCALL_RETURNED)
		buf_printf(out, ",\"ret\":%lld", (long long)call->ret);
	if (syscall_has_duration(call))
		buf_printf(out, ",\"duration\":%llu", (unsigned long long)call->duration);
	buf_putc(out, '}');
}
