#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

void buf_grow(struct buf *buf, size_t more)
{
	buf->cap = MAX(buf->cap * 2, buf->len + more + 64);
	buf->data = mem_resize(buf->data, buf->cap, 1);
}

void buf_u64_padded(struct buf *buf, uint64_t value, int width, char fill)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do {
		*--first = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	buf_fill(buf, fill, width - (end - first));
	buf_add(buf, first, (size_t)(end - first));
}

void buf_u64(struct buf *buf, uint64_t value)
{
	buf_u64_padded(buf, value, 0, ' ');
}

void buf_i64(struct buf *buf, int64_t value)
{
	if (value < 0)
		buf_putc(buf, '-');
	buf_u64(buf, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buf_hex(struct buf *buf, uint64_t value)
{
	char digits[18], *end = digits + sizeof(digits), *first = end;

	do {
		*--first = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value);
	*--first = 'x';
	*--first = '0';
	buf_add(buf, first, (size_t)(end - first));
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
	va_list again;
	char *end = buf_reserve(buf, 64);
	size_t room = buf->cap - buf->len;

	va_copy(again, args);
	int len = vsnprintf(end, room, format, args);
	if (len > 0 && (size_t)len >= room)
		vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, format, again);
	va_end(again);
	buf->len += (size_t)MAX(len, 0);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, args);
	va_end(args);
}

char *buf_str(struct buf *buf)
{
	*buf_reserve(buf, 0) = '\0';
	return buf->data;
}

char *buf_detach(struct buf *buf)
{
	char *text = buf_str(buf);

	*buf = (struct buf){0};
	return text;
}

void buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){0};
}
