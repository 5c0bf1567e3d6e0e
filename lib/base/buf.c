#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

void buf_grow(struct buf *buf, size_t more)
{
	buf->cap = MAX(buf->cap * 2, buf->len + more + 64);
	buf->data = mem_resize(buf->data, buf->cap, 1);
}

static int count_digits(uint64_t value)
{
	int count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

void buf_u64_padded(struct buf *buf, uint64_t value, int width, char fill)
{
	int count = count_digits(value);

	buf_fill(buf, fill, width - count);
	char *at = buf_reserve(buf, (size_t)count) + count;

	buf->len += (size_t)count;
	for (; value >= 100; value /= 100) {
		unsigned int pair = (unsigned int)(value % 100);

		*--at = (char)('0' + pair % 10);
		*--at = (char)('0' + pair / 10);
	}
	*--at = (char)('0' + value % 10);
	if (value >= 10)
		*--at = (char)('0' + value / 10);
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
	size_t len = 2 + (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	char *at = buf_reserve(buf, len);

	at[0] = '0';
	at[1] = 'x';
	for (size_t i = len; i-- > 2; value >>= 4)
		at[i] = "0123456789abcdef"[value & 15];
	buf->len += len;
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
