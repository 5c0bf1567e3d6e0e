#include "base/escape.h"

/*
 * The length of the UTF-8 character at `text` if it is well formed and printable, or else 0. The
 * C library's decoders depend on the locale, and kft's output must not.
 */
static size_t printable_utf8(const unsigned char *text, size_t len)
{
	static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
	size_t need = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));

	if (need < 2 || need > 4 || need > len)
		return 0;
	uint32_t code = text[0] & (0x7fU >> need);
	for (size_t i = 1; i < need; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= least[need] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? need : 0;
}

static inline void escape(struct buf *out, const char *text, size_t len, bool json)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t plain = 0;

	for (size_t at = 0; at < len;) {
		unsigned char c = bytes[at];
		bool quoted = json && (c == '"' || c == '\\');
		size_t skip = c < 0x80 ? c >= ' ' && c != 0x7f && !quoted
				       : printable_utf8(bytes + at, len - at);

		if (skip) {
			at += skip;
			continue;
		}
		buf_add(out, text + plain, at - plain);
		plain = ++at;
		if (quoted || c == '\n' || c == '\t')
			buf_printf(out, "\\%c", quoted ? c : c == '\n' ? 'n' : 't');
		else if (json && c < 0x80)
			buf_printf(out, "\\u%04x", c);
		else
			buf_printf(out, "%s\\x%02x", json ? "\\" : "", c);
	}
	buf_add(out, text + plain, len - plain);
}

void escape_text(struct buf *out, const char *text, size_t len)
{
	escape(out, text, len, false);
}

void escape_json(struct buf *out, const char *text, size_t len)
{
	buf_putc(out, '"');
	escape(out, text, len, true);
	buf_putc(out, '"');
}

static void quote(struct buf *out, const char *text, char mark, const char *mark_inside)
{
	buf_putc(out, mark);
	for (; *text; text++) {
		if (*text == mark)
			buf_puts(out, mark_inside);
		else
			buf_putc(out, *text);
	}
	buf_putc(out, mark);
}

void escape_shell(struct buf *out, const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+./:,@";

	if (*text && !text[strspn(text, plain)])
		buf_puts(out, text);
	else
		quote(out, text, '\'', "'\\''");
}

void escape_csv(struct buf *out, const char *text)
{
	AUTO(buf) struct buf cell = {0};
	char first = text[strspn(text, " ")];

	if (first && strchr("=+-@", first))
		buf_putc(&cell, '\'');
	escape_text_str(&cell, text);
	if (strpbrk(buf_str(&cell), "\",;"))
		quote(out, cell.data, '"', "\"\"");
	else
		buf_add(out, cell.data, cell.len);
}
