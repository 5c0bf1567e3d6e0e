#include "syscall/print.h"

#include "base/errnos.h"
#include "syscall/decoder.h"

/* Restart errnos: the kernel restarts the call or replaces the error before the program sees it. */
#define FIRST_RESTART 512
#define LAST_RESTART 516

static const struct decoder *decoder_of(const struct syscall *call, size_t arg)
{
	const struct decoder *decoder = call->signature->decoders[arg];

	return decoder->choose ? decoder->choose(call) : decoder;
}

/* Like perf trace, omit a flags argument that is zero. */
static bool is_empty(const struct decoder *decoder, uint64_t value)
{
	return decoder->print == print_flags && !(decoder->size == 4 ? (uint32_t)value : value) &&
	       !constant_name(decoder->names, 0);
}

static void print_args(struct emitter *to)
{
	const struct syscall *call = to->call;

	signature_decode(call->signature);
	for (size_t i = 0; i < call->signature->count; i++) {
		const struct decoder *decoder = decoder_of(call, i);

		if (!decoder || (!to->json && is_empty(decoder, call->args[i])))
			continue;
		emit_key(to, call->signature->args[i].name);
		emitter_seek(to, i);
		decoder_print(to, decoder, call->args[i]);
	}
}

void syscall_print_args(struct buf *out, const struct syscall *call)
{
	print_args(&(struct emitter){.out = out, .is_first = true, .call = call});
}

void syscall_print_result(struct buf *out, const struct syscall *call)
{
	int error = syscall_error(call);

	signature_decode(call->signature);
	if (call->state != SYSCALL_RETURNED) {
		buf_putc(out, '?');
	} else if (errno_name(error)) {
		buf_puts(out, error >= FIRST_RESTART && error <= LAST_RESTART ? "? " : "-1 ");
		buf_puts(out, errno_name(error));
		buf_puts(out, " (");
		buf_puts(out, errno_text(error));
		buf_putc(out, ')');
	} else if (call->signature->result && !error) {
		decoder_print(&(struct emitter){.out = out, .call = call}, call->signature->result,
			      (uint64_t)call->ret);
	} else {
		buf_i64(out, call->ret);
	}
}

void syscall_json_args(struct buf *out, const struct syscall *call)
{
	struct emitter to = {.out = out, .json = true, .call = call};

	emit_open(&to, '{');
	print_args(&to);
	emit_close(&to, '}');
}

static void print_files(struct emitter *to)
{
	const struct signature *signature = to->call->signature;
	size_t start = to->out->len;

	emit_key(to, "files");
	emit_open(to, '{');
	size_t opened = to->out->len;

	for (size_t i = 0; i < signature->count; i++) {
		size_t before = to->out->len;

		if (signature->decoders[i]->how != FETCH_FILE)
			continue;
		to->is_first = before == opened;
		emit_key(to, signature->args[i].name);
		emitter_seek(to, i);
		if (!print_file(to))
			to->out->len = before;
	}
	bool is_empty = to->out->len == opened;

	emit_close(to, '}');
	if (is_empty)
		to->out->len = start;
}

void syscall_json_fields(struct buf *out, const struct syscall *call)
{
	struct emitter to = {.out = out, .json = true, .call = call};
	const char *error = errno_name(syscall_error(call));

	buf_puts(out, "{\"name\":");
	emit_word(&to, call->signature->name);
	buf_puts(out, ",\"nr\":");
	buf_i64(out, call->nr);
	buf_puts(out, call->signature->long_size == 4 ? ",\"bits\":32,\"args\":" : ",\"args\":");
	syscall_json_args(out, call);
	print_files(&to);
	if (call->state == SYSCALL_RETURNED) {
		emit_key(&to, "ret");
		buf_i64(out, call->ret);
	}
	if (error) {
		emit_key(&to, "errno");
		emit_word(&to, error);
	}
	if (syscall_has_duration(call)) {
		emit_key(&to, "duration");
		buf_u64(out, call->duration);
	}
	buf_puts(out, call->state == SYSCALL_CUT || call->start_unknown ? ",\"cut\":true}" : "}");
}

void syscall_print_call(struct writer *out, const struct syscall *call)
{
	writer_color(out, COLOR_BOLD);
	if (call->entry.format->id % SYSCALL_NUMBERS == SYSCALL_NUMBERS - 1) {
		buf_puts(&out->buf, "syscall_");
		buf_i64(&out->buf, call->nr);
	} else {
		buf_puts(&out->buf, call->signature->name);
	}
	writer_color(out, COLOR_OFF);
	buf_putc(&out->buf, '(');
	syscall_print_args(&out->buf, call);
	buf_putc(&out->buf, ')');
}

void syscall_print_ending(struct writer *out, const struct syscall *call)
{
	buf_puts(&out->buf, " = ");
	if (syscall_error(call))
		writer_color(out, COLOR_RED);
	syscall_print_result(&out->buf, call);
	if (syscall_error(call))
		writer_color(out, COLOR_OFF);
	if (call->state == SYSCALL_CUT)
		buf_puts(&out->buf, " <cut>");
}
