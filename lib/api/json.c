#include "api/json.h"

static uint32_t code_unit(const char *at)
{
	return (uint32_t)strtoul((char[]){at[0], at[1], at[2], at[3], '\0'}, NULL, 16);
}

static void put_utf8(struct buf *out, uint32_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buf_putc(out, (char)((more ? 0xff80U >> more : 0) | code >> 6 * more));
	while (more--)
		buf_putc(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

const char *json_unquote(struct buf *out, const char *at)
{
	for (at++; *at != '"'; at++) {
		if (*at != '\\') {
			buf_putc(out, *at);
		} else if (*++at != 'u') {
			buf_putc(out, (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at));
		} else if (code_unit(at + 1) >> 10 != 0xd800 >> 10) {
			put_utf8(out, code_unit(at + 1));
			at += 4;
		} else {
			put_utf8(out, 0x10000 + ((code_unit(at + 1) & 0x3ff) << 10) +
					      (code_unit(at + 7) & 0x3ff));
			at += 10;
		}
	}
	return at + 1;
}

/* Returns the comma or the bracket that follows a member or an element. */
static const char *skip(const char *at, struct buf *scratch)
{
	for (int depth = 0; depth || !strchr(",]}", *at);) {
		depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
		at = *at == '"' ? json_unquote(scratch, at) : at + 1;
	}
	return at;
}

const char *json_child(const char *at, const char *key, size_t len, struct buf *scratch)
{
	bool is_object = *at == '{';

	if ((!is_object && *at != '[') || at[1] == '}' || at[1] == ']')
		return NULL;
	for (size_t index = 0; !index || *at == ','; index++, at = skip(at, scratch)) {
		scratch->len = 0;
		if (is_object)
			at = json_unquote(scratch, at + 1);
		else if (len) /* an empty key has always meant the first element */
			buf_u64(scratch, index);
		at++;
		if (scratch->len == len && !memcmp(buf_str(scratch), key, len))
			return at;
	}
	return NULL;
}

static void put_string(struct buf *out, const struct buf *text)
{
	static const char escaped[] = "\b\f\n\r\t\"\\/", letters[] = "bfnrt\"\\/";

	buf_putc(out, '"');
	for (size_t i = 0; i < text->len; i++) {
		const char *found = memchr(escaped, text->data[i], sizeof(escaped) - 1);

		if (found)
			buf_printf(out, "\\%c", letters[found - escaped]);
		else if ((unsigned char)text->data[i] < ' ')
			buf_printf(out, "\\u%04x", text->data[i]);
		else
			buf_putc(out, text->data[i]);
	}
	buf_putc(out, '"');
}

void json_spread(struct buf *out, const char *at, struct buf *scratch)
{
	int depth = 0;

	do {
		bool opens = *at == '{' || *at == '[', closes = *at == '}' || *at == ']';

		depth += opens - closes;
		if (*at == '"') {
			scratch->len = 0;
			at = json_unquote(scratch, at);
			put_string(out, scratch);
			continue;
		}
		buf_fill(out, ' ', closes && out->data[out->len - 1] != ' ');
		buf_putc(out, *at);
		buf_fill(out, ' ', opens || *at == ',' || *at == ':');
		at++;
	} while (depth);
}
