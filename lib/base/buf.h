/* A growable byte buffer, with appends fast enough for the per-event path. {0} is empty. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/base.h"

struct buf {
	char *data;
	size_t len;
	size_t cap;
};

void buf_grow(struct buf *buf, size_t more);

/* Reserves `more` bytes plus a NUL, and returns the write position. The caller advances `len`. */
static inline char *buf_reserve(struct buf *buf, size_t more)
{
	if (!buf->data || buf->cap - buf->len <= more)
		buf_grow(buf, more);
	return buf->data + buf->len;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t len)
{
	char *room = buf_reserve(buf, len);
	const char *from = bytes;

	/* Most appends are short, and the compiler inlines a memcpy() of constant size. */
	if (__builtin_constant_p(len) ? len : len > 16) {
		memcpy(room, from, len);
	} else if (len >= 8) {
		memcpy(room, from, 8);
		memcpy(room + len - 8, from + len - 8, 8);
	} else if (len >= 4) {
		memcpy(room, from, 4);
		memcpy(room + len - 4, from + len - 4, 4);
	} else if (len) {
		room[0] = from[0];
		room[len / 2] = from[len / 2];
		room[len - 1] = from[len - 1];
	}
	buf->len += len;
}

static inline void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_putc(struct buf *buf, char c)
{
	*buf_reserve(buf, 1) = c;
	buf->len++;
}

/* Adds `count` copies of `c`; none if it is negative. */
static inline void buf_fill(struct buf *buf, char c, ptrdiff_t count)
{
	if (count <= 0)
		return;
	if (count <= 32)
		memset(buf_reserve(buf, 32), c, 32);
	else
		memset(buf_reserve(buf, (size_t)count), c, (size_t)count);
	buf->len += (size_t)count;
}

static inline void buf_swap(struct buf *a, struct buf *b)
{
	struct buf first = *a;

	*a = *b;
	*b = first;
}

void buf_u64(struct buf *buf, uint64_t value);
void buf_i64(struct buf *buf, int64_t value);
/* Appends a decimal number, left-padded with `fill` to `width`. */
void buf_u64_padded(struct buf *buf, uint64_t value, int width, char fill);
void buf_hex(struct buf *buf, uint64_t value); /* with 0x */
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF(2, 0);

/* Returns the contents as a string, valid until the buffer is next changed. */
char *buf_str(struct buf *buf);
/* Returns the contents as a string that the caller frees, and empties the buffer. */
char *buf_detach(struct buf *buf);
void buf_release(struct buf *buf);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
