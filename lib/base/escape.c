#include "base/escape.h"

/*
 * True for a character that reorders text, breaks a line or is invisible, so that a name could
 * pass for another. The joiners U+200C and U+200D are left alone: Persian and emoji need them.
 */
static bool is_deceptive(uint32_t code)
{
	static const uint32_t ranges[][2] = {
		{0xad, 0xad},	  {0x34f, 0x34f},     {0x61c, 0x61c},	  {0x115f, 0x1160},
		{0x180e, 0x180e}, {0x200b, 0x200b},   {0x200e, 0x200f},	  {0x2028, 0x202e},
		{0x2060, 0x206f}, {0x3164, 0x3164},   {0xfeff, 0xfeff},	  {0xffa0, 0xffa0},
		{0xfff9, 0xfffb}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe007f},
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges) && code >= ranges[i][0]; i++)
		if (code <= ranges[i][1])
			return true;
	return false;
}

/*
 * Returns the length of the UTF-8 character at `text`, or 0 if it is malformed or a C1 control.
 * The C library's decoders depend on the locale, and kft's output must not.
 */
static size_t decode_utf8(const unsigned char *text, size_t len, uint32_t *result)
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
	*result = code;
	return code >= least[need] && code <= 0x10ffff && (code & ~0x7ffU) != 0xd800 ? need : 0;
}

static void put_json_code(struct buf *out, uint32_t code)
{
	if (code > 0xffff)
		buf_printf(out, "\\u%04x", 0xd800 | (code - 0x10000) >> 10);
	buf_printf(out, "\\u%04x", code > 0xffff ? 0xdc00 | (code & 0x3ff) : code);
}

static inline void escape(struct buf *out, const char *text, size_t len, bool json)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t plain = 0;

	for (size_t at = 0; at < len;) {
		unsigned char c = bytes[at];
		bool quoted = json && (c == '"' || c == '\\');
		uint32_t code = c;
		size_t size = c < 0x80 ? 1 : decode_utf8(bytes + at, len - at, &code);

		if (c < 0x80 ? c >= ' ' && c != 0x7f && !quoted : size && !is_deceptive(code)) {
			at += size;
			continue;
		}
		buf_add(out, text + plain, at - plain);
		plain = at += json && size ? size : 1;
		if (quoted || c == '\n' || c == '\t')
			buf_printf(out, "\\%c", quoted ? c : c == '\n' ? 'n' : 't');
		else if (json && size)
			put_json_code(out, code);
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
