/* Generic decoders, not specific to any system call. */
#include <fcntl.h>
#include <linux/magic.h>

#include "syscall/decoder.h"

#define PIDFS_MAGIC 0x50494446

static size_t offset_of(const struct member *member, const struct signature *signature)
{
	return member->bytes + (member->words < 0 ? signature->abi->offsets[-member->words]
						  : (size_t)member->words * signature->long_size);
}

size_t decoder_size(const struct decoder *decoder, const struct signature *signature)
{
	const struct member *end = decoder->members;

	if (!end)
		return decoder->size ?: signature->long_size;
	while (end->name)
		end++;
	return offset_of(end, signature);
}

void decoder_print(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	unsigned int spare = 64 - 8 * (unsigned int)decoder_size(decoder, to->call->signature);

	value = (decoder->unify ? decoder->unify(to->call->signature, value) : value) << spare;
	decoder->print(to, decoder,
		       decoder->is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare);
}

void print_members(struct emitter *to, const struct member *members, struct memory memory)
{
	for (const struct member *member = members; member->name; member++) {
		size_t at = offset_of(member, to->call->signature);
		size_t size = decoder_size(member->decoder, to->call->signature);

		if (at + size > memory.len)
			continue;
		emit_key(to, member->name);
		decoder_print_memory(to, member->decoder, memory_part(memory, at, size));
	}
}

void decoder_print_memory(struct emitter *to, const struct decoder *decoder, struct memory memory)
{
	if (decoder->print_memory) {
		decoder->print_memory(to, memory);
	} else if (decoder->members) {
		emit_open(to, '{');
		print_members(to, decoder->members, memory);
		emit_close(to, '}');
	} else {
		decoder_print(
			to, decoder,
			memory_number(to, memory, 0, decoder_size(decoder, to->call->signature)));
	}
}

void print_decimal(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	if (decoder->is_signed)
		buf_i64(to->out, (int64_t)value);
	else
		buf_u64(to->out, value);
}

void print_hex(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	if (value || to->json)
		emit_hex(to, value);
	else
		buf_putc(to->out, '0');
}

void print_octal(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	emit_quote(to);
	buf_printf(to->out, "%#llo", (unsigned long long)value);
	emit_quote(to);
}

void print_pointer(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	emit_pointer(to, value);
}

const char *constant_name(const struct constant *names, uint64_t value)
{
	while (names->name && names->value != value)
		names++;
	return names->name;
}

void print_enum(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	const char *name = constant_name(decoder->names, value);

	if (name)
		emit_word(to, name);
	else if (decoder->is_signed)
		print_decimal(to, decoder, value);
	else
		emit_hex(to, value);
}

void print_flags(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	uint64_t left = value, seen = 0;

	emit_quote(to);
	size_t start = to->out->len;

	for (const struct constant *flag = decoder->names; flag->name; flag++) {
		uint64_t mask = flag->mask ?: flag->value ?: UINT64_MAX;

		if ((value & mask) != flag->value || seen & mask)
			continue;
		buf_add(to->out, "|", to->out->len > start);
		buf_puts(to->out, flag->name);
		left &= ~mask;
		seen |= mask;
	}
	if (left) {
		buf_add(to->out, "|", to->out->len > start);
		buf_hex(to->out, left);
	}
	buf_add(to->out, "0", to->out->len == start);
	emit_quote(to);
}

/* Names a file without a path as /proc/PID/fd does. `name` is the dentry's name. */
static void name_pathless(struct buf *out, struct file_head head, struct memory name)
{
	const char *kind = head.magic == SOCKFS_MAGIC	? "socket"
			   : head.magic == PIPEFS_MAGIC ? "pipe"
			   : head.magic == NSFS_MAGIC	? "ns"
							: NULL;

	if (kind) {
		buf_puts(out, kind);
		buf_puts(out, ":[");
		buf_u64(out, head.inode);
		buf_putc(out, ']');
	} else if (head.magic == PIDFS_MAGIC) {
		buf_puts(out, "anon_inode:[pidfd]");
	} else {
		buf_puts(out, head.magic == ANON_INODE_FS_MAGIC ? "anon_inode:" : "/");
		buf_add(out, name.bytes, strnlen((const char *)name.bytes, name.len));
	}
}

static void join_path(struct buf *out, struct memory names)
{
	for (size_t end = names.len; end;) {
		const unsigned char *before = memrchr(names.bytes, '\0', end - 1);
		size_t start = before ? (size_t)(before + 1 - names.bytes) : 0;

		buf_putc(out, '/');
		buf_add(out, names.bytes + start, end - 1 - start);
		end = start;
	}
	buf_add(out, "/", !names.len);
}

bool print_file(struct emitter *to)
{
	struct memory file;

	if (!emitter_take(to, PIECE_FILE, &file) || file.len < sizeof(struct file_head))
		return false;
	AUTO(buf) struct buf name = {0};
	struct memory names = memory_part(file, sizeof(struct file_head), file.len);
	struct file_head head = {memory_number(to, file, 0, 8),
				 (uint32_t)memory_number(to, file, 8, 4),
				 (uint32_t)memory_number(to, file, 12, 4)};

	buf_puts(&name, file.is_cut ? "..." : "");
	if (head.flags & FILE_PATHLESS)
		name_pathless(&name, head, names);
	else
		join_path(&name, names);
	buf_puts(&name, head.flags & FILE_DELETED ? " (deleted)" : "");
	emit_name(to, (struct memory){.bytes = (unsigned char *)name.data, .len = name.len});
	return true;
}

/* In JSON, a descriptor is always a number, and its path goes in the separate `files` member. */
void print_fd(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	const char *name =
		decoder->names && !to->json ? constant_name(decoder->names, value) : NULL;

	if (name)
		buf_puts(to->out, name);
	else
		buf_i64(to->out, (int64_t)value);
	if (to->json)
		return;
	buf_putc(to->out, '<');
	if (print_file(to))
		buf_putc(to->out, '>');
	else
		to->out->len--;
}

/* A string that the kernel wrote may end with a NUL. */
void print_string(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	struct memory string;

	(void)decoder;
	if (!emitter_follow(to, PIECE_MEMORY, value, &string))
		return;
	string.len = strnlen((const char *)string.bytes, string.len);
	emit_name(to, string);
}

void print_bytes(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	struct memory bytes;

	(void)decoder;
	if (emitter_follow(to, PIECE_MEMORY, value, &bytes))
		emit_data(to, bytes);
}

/* Brackets distinguish a dereferenced number from the pointer itself. */
void print_target(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	bool is_number = decoder->target->print && !to->json;
	struct memory memory;

	if (!emitter_follow(to, PIECE_MEMORY, value, &memory))
		return;
	buf_add(to->out, "[", is_number);
	decoder_print_memory(to, decoder->target, memory);
	buf_add(to->out, "]", is_number);
}

void print_array(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	size_t size = decoder_size(decoder->target, to->call->signature);
	struct memory memory;

	if (!emitter_follow(to, PIECE_MEMORY, value, &memory))
		return;
	emit_open(to, '[');
	for (size_t at = 0; at + size <= memory.len; at += size) {
		emit_item(to);
		decoder_print_memory(to, decoder->target, memory_part(memory, at, size));
	}
	if (memory.is_cut)
		emit_more(to);
	emit_close(to, ']');
}

void print_strings(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	struct memory piece;
	bool has_items = emitter_take(to, PIECE_ITEM, &piece);

	(void)decoder;
	if (!has_items && !emitter_follow(to, PIECE_VECTOR, value, &piece))
		return;
	emit_open(to, '[');
	for (bool more = has_items; more; more = emitter_take(to, PIECE_ITEM, &piece)) {
		emit_item(to);
		if (piece.is_unreadable)
			buf_puts(to->out, to->json ? "{\"unreadable\":null}" : "<unreadable>");
		else
			emit_data(to, piece);
	}
	if (has_items &&
	    (!emitter_take(to, PIECE_VECTOR, &piece) || piece.is_cut || piece.is_unreadable))
		emit_more(to);
	emit_close(to, ']');
}

void print_iovecs_at(struct emitter *to, uint64_t pointer)
{
	size_t word = emitter_word(to);
	struct memory vector, data;

	if (!emitter_follow(to, PIECE_VECTOR, pointer, &vector))
		return;
	emit_open(to, '[');
	for (size_t at = 0; at + 2 * word <= vector.len; at += 2 * word) {
		emit_item(to);
		emit_open(to, '{');
		emit_key(to, "iov_base");
		if (emitter_follow(to, PIECE_ITEM, memory_number(to, vector, at, word), &data))
			emit_data(to, data);
		emit_key(to, "iov_len");
		buf_u64(to->out, memory_number(to, vector, at + word, word));
		emit_close(to, '}');
	}
	if (vector.is_cut)
		emit_more(to);
	emit_close(to, ']');
}

void print_iovecs(struct emitter *to, const struct decoder *decoder, uint64_t value)
{
	(void)decoder;
	print_iovecs_at(to, value);
}

static const struct constant dir_fds[] = {NAME(AT_FD, CWD), {0}};

const struct decoder as_u8 = {.print = print_decimal, .size = 1};
const struct decoder as_u16 = {.print = print_decimal, .size = 2};
const struct decoder as_int = {.print = print_decimal, .size = 4, .is_signed = true};
const struct decoder as_uint = {.print = print_decimal, .size = 4};
const struct decoder as_s64 = {.print = print_decimal, .size = 8, .is_signed = true};
const struct decoder as_u64 = {.print = print_decimal, .size = 8};
const struct decoder as_long = {.print = print_decimal, .is_signed = true};
const struct decoder as_ulong = {.print = print_decimal};
const struct decoder as_hex = {.print = print_hex};
const struct decoder as_hex32 = {.print = print_hex, .size = 4};
const struct decoder as_hex64 = {.print = print_hex, .size = 8};
const struct decoder as_pointer = {.print = print_pointer};
const struct decoder as_mode = {.print = print_octal, .size = 2};
const struct decoder as_fd = {
	.print = print_fd, .size = 4, .is_signed = true, .how = FETCH_FILE, .when = AT_ENTRY};
const struct decoder as_dir_fd = {.print = print_fd,
				  .names = dir_fds,
				  .size = 4,
				  .is_signed = true,
				  .how = FETCH_FILE,
				  .when = AT_ENTRY};
const struct decoder as_string = {
	.print = print_string, .how = FETCH_STRING, .when = AT_ENTRY, .most = MAX_FETCH_SIZE};
const struct decoder as_strings = {.print = print_strings, .how = FETCH_STRINGS, .when = AT_ENTRY};
const struct decoder as_bytes_in = {
	.print = print_bytes, .how = FETCH_COUNTED, .when = AT_ENTRY, .count = COUNT_IS_NEXT};
const struct decoder as_bytes_out = {
	.print = print_bytes, .how = FETCH_COUNTED, .when = AT_SUCCESS, .count = COUNT_IS_NEXT};
const struct decoder as_string_out = {.print = print_string,
				      .how = FETCH_COUNTED,
				      .when = AT_SUCCESS,
				      .count = COUNT_IS_NEXT,
				      .most = MAX_FETCH_SIZE};
const struct decoder as_iovecs_in = {
	.print = print_iovecs, .how = FETCH_IOVECS, .when = AT_ENTRY, .count = COUNT_IS_NEXT};
const struct decoder as_iovecs_out = {
	.print = print_iovecs, .how = FETCH_IOVECS, .when = AT_SUCCESS, .count = COUNT_IS_NEXT};
const struct decoder as_int_in = POINTER_TO(&as_int, AT_ENTRY);
const struct decoder as_int_out = POINTER_TO(&as_int, AT_SUCCESS);
const struct decoder as_offset_both = POINTER_TO(&as_s64, AT_ENTRY | AT_SUCCESS);
