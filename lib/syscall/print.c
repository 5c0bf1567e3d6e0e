#include "syscall/print.h"

#include "base/errnos.h"
#include "event/unknown.h"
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

static struct datum integer_datum(const struct emitter *to, const struct decoder *decoder)
{
	unsigned int spare = 64 - 8 * (unsigned int)decoder_size(decoder, to->call->signature);
	uint64_t value = to->call->args[to->arg] << spare;

	return decoder->is_signed ? NUMBER_DATUM(DATUM_SIGNED, (int64_t)value >> spare)
				  : NUMBER_DATUM(DATUM_UNSIGNED, value >> spare);
}

struct datum syscall_arg_datum(const struct syscall *call, const char *name, bool bare_strings,
			       struct buf *scratch)
{
	struct emitter to = {.out = scratch, .is_first = true, .call = call};
	struct memory string;
	size_t arg = 0;

	while (arg < call->signature->count && !str_eq(call->signature->args[arg].name, name))
		arg++;
	signature_decode(call->signature);
	const struct decoder *decoder = arg < call->signature->count ? decoder_of(call, arg) : NULL;

	if (!decoder)
		return (struct datum){.kind = DATUM_NULL};
	emitter_seek(&to, arg);
	if (decoder->print == print_decimal)
		return integer_datum(&to, decoder);
	if (bare_strings && decoder->print == print_string &&
	    emitter_take(&to, PIECE_MEMORY, &string) && !string.is_cut && !string.is_unreadable)
		return (struct datum){DATUM_TEXT, .text = (const char *)string.bytes,
				      strnlen((const char *)string.bytes, string.len)};
	scratch->len = 0;
	emitter_seek(&to, arg);
	decoder_print(&to, decoder, call->args[arg]);
	return (struct datum){DATUM_WORD, .text = scratch->data, scratch->len};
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

/* False if the object is empty. */
static bool print_files(struct emitter *to)
{
	const struct signature *signature = to->call->signature;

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
	emit_close(to, '}');
	return to->out->len > opened + 1;
}

void syscall_describe(struct object *object, const struct syscall *call)
{
	const char *error = errno_name(syscall_error(call));

	signature_decode(call->signature);
	object_add(object, "name", WORD_DATUM(call->signature->name));
	if (!is_stand_in_syscall(call->nr))
		object_add(object, "nr", NUMBER_DATUM(DATUM_SIGNED, call->nr));
	if (call->signature->long_size == 4)
		object_add(object, "bits", NUMBER_DATUM(DATUM_UNSIGNED, 32));
	if (object_nest(object, "args"))
		syscall_json_args(object->out, call);
	size_t start = object->out->len;

	/* Only printing them shows whether there are any. */
	object_nest(object, "files");
	if (!print_files(&(struct emitter){.out = object->out, .json = true, .call = call}))
		object_drop(object, start);
	if (call->state == SYSCALL_RETURNED)
		object_add(object, "ret", NUMBER_DATUM(DATUM_SIGNED, call->ret));
	if (error)
		object_add(object, "errno", WORD_DATUM(error));
	if (syscall_has_duration(call))
		object_add(object, "duration", NUMBER_DATUM(DATUM_UNSIGNED, call->duration));
	if (call->state == SYSCALL_CUT || call->start_unknown)
		object_add(object, "cut", NUMBER_DATUM(DATUM_BOOL, true));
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
