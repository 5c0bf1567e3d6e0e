#include "source/stream/frame.h"

#include <zlib.h>

#include "format/machine.h"

/* Offsets in the frame header: FRAME_MARK, then four 4-byte fields. */
enum {
	AT_TYPE = 4,
	AT_LEN = 8,
	AT_CHECKSUM = 12,
	AT_HEAD_CHECKSUM = 16
};

static const struct machine little = {.big_endian = false};

uint64_t little_endian(const void *at, size_t size)
{
	return machine_number(&little, at, size, false);
}

void put_little_endian(struct buf *out, uint64_t value, size_t size)
{
	machine_put(&little, buf_reserve(out, size), size, value);
	out->len += size;
}

uint32_t checksum(const void *bytes, size_t len)
{
	return (uint32_t)crc32_z(0, bytes, len);
}

/* Fletcher's checksum of 64-bit words. A CRC would cost more than all else that a flood costs kft.
 */
static uint32_t quick_checksum(const unsigned char *bytes, size_t len)
{
	size_t odd = len % sizeof(uint64_t);
	uint64_t sum = checksum(bytes, odd), sum_of_sums = 0;
	unsigned char both[2 * sizeof(sum)];

#pragma GCC unroll 16
	for (size_t at = odd; at < len; at += sizeof(sum)) {
		sum += machine_number(&little, bytes + at, sizeof(sum), false);
		sum_of_sums += sum;
	}
	machine_put(&little, both, sizeof(sum), sum);
	machine_put(&little, both + sizeof(sum), sizeof(sum), sum_of_sums);
	return checksum(both, sizeof(both));
}

uint32_t frame_checksum(uint32_t type, const void *payload, size_t len)
{
	return type == FRAME_PLAIN_PAGES ? quick_checksum(payload, len) : checksum(payload, len);
}

size_t frame_begin(struct buf *out, enum frame_type type)
{
	buf_puts(out, FRAME_MARK);
	put_little_endian(out, type, 4);
	buf_fill(out, 0, FRAME_HEAD_SIZE - AT_LEN);
	return out->len - FRAME_HEAD_SIZE;
}

void frame_end(struct buf *out, size_t start)
{
	char *head = out->data + start;
	size_t len = out->len - start - FRAME_HEAD_SIZE;

	machine_put(&little, head + AT_LEN, 4, len);
	machine_put(&little, head + AT_CHECKSUM, 4,
		    frame_checksum((uint32_t)little_endian(head + AT_TYPE, 4),
				   head + FRAME_HEAD_SIZE, len));
	machine_put(&little, head + AT_HEAD_CHECKSUM, 4, checksum(head, AT_HEAD_CHECKSUM));
}

void frame_put(struct buf *out, enum frame_type type, const void *bytes, size_t len)
{
	size_t start = frame_begin(out, type);

	buf_add(out, bytes, len);
	frame_end(out, start);
}

bool frame_read_head(const unsigned char *head, struct frame *frame)
{
	*frame = (struct frame){(uint32_t)little_endian(head + AT_TYPE, 4),
				(uint32_t)little_endian(head + AT_LEN, 4),
				(uint32_t)little_endian(head + AT_CHECKSUM, 4)};
	return memcmp(head, FRAME_MARK, AT_TYPE) == 0 && frame->len <= FRAME_LIMIT &&
	       little_endian(head + AT_HEAD_CHECKSUM, 4) == checksum(head, AT_HEAD_CHECKSUM);
}
