#include "syscall/emit.h"

#include "base/escape.h"

static const struct machine *machine_of(const struct emitter *to)
{
	return to->call->entry.format->machine;
}

static bool seek_in(struct emitter *to, struct syscall_data data)
{
	const unsigned char *bytes;
	struct piece piece;

	for (to->rest = data; piece_next(machine_of(to), &data, &piece, &bytes); to->rest = data)
		if (piece.arg == to->arg)
			return true;
	return false;
}

void emitter_seek(struct emitter *to, size_t arg)
{
	to->arg = (uint8_t)arg;
	if (!seek_in(to, to->call->at_exit))
		seek_in(to, to->call->at_entry);
}

bool emitter_take(struct emitter *to, enum piece_kind kind, struct memory *memory)
{
	struct syscall_data after = to->rest;
	const unsigned char *bytes;
	struct piece piece;

	if (!piece_next(machine_of(to), &after, &piece, &bytes) || piece.arg != to->arg ||
	    (piece.kind & PIECE_KIND_MASK) != kind)
		return false;
	to->rest = after;
	*memory = (struct memory){bytes, piece.len, piece.kind & PIECE_CUT,
				  piece.kind & PIECE_UNREADABLE};
	return true;
}

bool emitter_follow(struct emitter *to, enum piece_kind kind, uint64_t pointer,
		    struct memory *memory)
{
	bool taken = emitter_take(to, kind, memory);

	if (taken && !memory->is_unreadable)
		return true;
	if (taken && pointer)
		emit_unreadable(to, pointer);
	else
		emit_pointer(to, pointer);
	return false;
}

uint64_t memory_number(const struct emitter *to, struct memory memory, size_t at, size_t size)
{
	return at + size <= memory.len
		       ? machine_number(machine_of(to), memory.bytes + at, size, false)
		       : 0;
}

void emit_open(struct emitter *to, char bracket)
{
	buf_putc(to->out, bracket);
	if (bracket == '{' && !to->json)
		buf_putc(to->out, ' ');
	to->is_first = true;
}

void emit_close(struct emitter *to, char bracket)
{
	if (bracket == '}' && !to->json && !to->is_first)
		buf_putc(to->out, ' ');
	buf_putc(to->out, bracket);
	to->is_first = false;
}

void emit_item(struct emitter *to)
{
	if (!to->is_first)
		buf_add(to->out, ", ", to->json ? 1 : 2);
	to->is_first = false;
}

void emit_key(struct emitter *to, const char *name)
{
	emit_item(to);
	emit_word(to, name);
	buf_add(to->out, ": ", to->json ? 1 : 2);
}

void emit_more(struct emitter *to)
{
	emit_item(to);
	buf_puts(to->out, to->json ? "{\"cut\":true}" : "...");
}

void emit_word(struct emitter *to, const char *word)
{
	emit_quote(to);
	buf_puts(to->out, word);
	emit_quote(to);
}

void emit_hex(struct emitter *to, uint64_t value)
{
	emit_quote(to);
	buf_hex(to->out, value);
	emit_quote(to);
}

void emit_pointer(struct emitter *to, uint64_t pointer)
{
	if (pointer)
		emit_hex(to, pointer);
	else
		buf_puts(to->out, to->json ? "null" : "NULL");
}

void emit_unreadable(struct emitter *to, uint64_t pointer)
{
	buf_puts(to->out, to->json ? "{\"unreadable\":" : "");
	emit_hex(to, pointer);
	buf_puts(to->out, to->json ? "}" : " <unreadable>");
}

static void emit_json_string(struct emitter *to, struct memory text)
{
	buf_puts(to->out, text.is_cut ? "{\"cut\":" : "");
	escape_json(to->out, (const char *)text.bytes, text.len);
	buf_puts(to->out, text.is_cut ? "}" : "");
}

static char *put_escaped(char *end, unsigned char byte)
{
	const char letter = byte == '\n'		  ? 'n'
			    : byte == '\t'		  ? 't'
			    : byte == '\r'		  ? 'r'
			    : byte == '"' || byte == '\\' ? (char)byte
							  : '\0';

	if (!letter && byte >= ' ' && byte <= '~') {
		*end++ = (char)byte;
		return end;
	}
	*end++ = '\\';
	*end++ = letter ?: 'x';
	if (!letter) {
		*end++ = "0123456789abcdef"[byte >> 4];
		*end++ = "0123456789abcdef"[byte & 15];
	}
	return end;
}

static void add_escaped(struct buf *out, const unsigned char *bytes, size_t len)
{
	char *end = buf_reserve(out, 4 * len);

	for (size_t i = 0; i < len; i++)
		end = put_escaped(end, bytes[i]);
	out->len = (size_t)(end - out->data);
}

void emit_data(struct emitter *to, struct memory data)
{
	if (to->json) {
		emit_json_string(to, data);
		return;
	}
	buf_putc(to->out, '"');
	add_escaped(to->out, data.bytes, data.len);
	buf_puts(to->out, data.is_cut ? "\"..." : "\"");
}

static bool needs_quotes(struct memory name)
{
	if (!name.len || name.is_cut || (name.len == 4 && !memcmp(name.bytes, "NULL", 4)) ||
	    (name.len == 3 && !memcmp(name.bytes, "...", 3)) ||
	    (name.len >= 2 && !memcmp(name.bytes, "0x", 2)))
		return true;
	for (size_t i = 0; i < name.len; i++) {
		unsigned char byte = name.bytes[i];

		if (byte <= ' ' || byte >= '{' || byte == '"' || byte == '\\' || byte == ',' ||
		    byte == '(' || byte == ')' || byte == '<' || byte == '>')
			return true;
	}
	return false;
}

void emit_name(struct emitter *to, struct memory name)
{
	if (to->json) {
		emit_json_string(to, name);
		return;
	}
	if (!needs_quotes(name)) {
		buf_add(to->out, name.bytes, name.len);
		return;
	}
	buf_putc(to->out, '"');
	/* Handle ASCII and non-ASCII runs separately, so that UTF-8 names stay readable. */
	for (size_t at = 0, end = 0; at < name.len; at = end) {
		bool is_ascii = name.bytes[at] < 0x80;

		while (end < name.len && (name.bytes[end] < 0x80) == is_ascii)
			end++;
		if (is_ascii)
			add_escaped(to->out, name.bytes + at, end - at);
		else
			escape_text(to->out, (const char *)name.bytes + at, end - at);
	}
	buf_puts(to->out, name.is_cut ? "\"..." : "\"");
}
