/* A mutation would break a stream's checksums and packing, so the targets add those afterwards. */
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "fuzz.h"
#include "source/stream/frame.h"

#define PLAIN_HEAD 5

void read_stored(const char *name, struct buf *out)
{
	AUTO(mem)
	char *path = str_format("%s%s", strchr(name, '/') ? "" : "tests/recordings/", name);
	AUTO(fd) int fd = open(path, O_RDONLY);

	REQUIRE(fd >= 0 && fd_read_all(fd, out, FRAME_LIMIT) == 0);
}

void put_plain_frame(struct buf *out, int type, const void *content, size_t len)
{
	buf_putc(out, (char)type);
	put_little_endian(out, len, 4);
	buf_add(out, content, len);
}

void unframe(const char *name, struct buf *out)
{
	static char pages[PAGES_HEAD_SIZE + CHUNK_LIMIT];
	AUTO(buf) struct buf file = {0};
	struct frame frame;

	read_stored(name, &file);
	for (size_t at = STREAM_MAGIC_SIZE; at < file.len; at += FRAME_HEAD_SIZE + frame.len) {
		REQUIRE(frame_read_head((unsigned char *)file.data + at, &frame));
		const char *content = file.data + at + FRAME_HEAD_SIZE;
		size_t len = frame.len;

		if (frame.type == FRAME_PAGES) {
			len = PAGES_HEAD_SIZE +
			      ZSTD_decompress(pages + PAGES_HEAD_SIZE, CHUNK_LIMIT,
					      content + PAGES_HEAD_SIZE, len - PAGES_HEAD_SIZE);
			content = memcpy(pages, content, PAGES_HEAD_SIZE);
		}
		put_plain_frame(out, (int)frame.type, content, len);
	}
}

bool next_plain_frame(const unsigned char **data, size_t *size, int *type, struct buf *content)
{
	if (*size < PLAIN_HEAD)
		return false;
	size_t len = MIN(little_endian(*data + 1, 4), *size - PLAIN_HEAD);

	*type = **data;
	content->len = 0;
	buf_add(content, *data + PLAIN_HEAD, len);
	*data += PLAIN_HEAD + len;
	*size -= PLAIN_HEAD + len;
	return true;
}

static void pack(struct buf *content)
{
	size_t len = content->len - PAGES_HEAD_SIZE, room = ZSTD_compressBound(len);
	AUTO(mem) char *packed = mem_zalloc(room);

	len = ZSTD_compress(packed, room, content->data + PAGES_HEAD_SIZE, len, -5);
	content->len = PAGES_HEAD_SIZE;
	buf_add(content, packed, len);
}

void reframe(const unsigned char *data, size_t size, struct buf *out)
{
	AUTO(buf) struct buf content = {0};

	buf_add(out, STREAM_MAGIC, out->len ? 0 : STREAM_MAGIC_SIZE);
	for (int type; next_plain_frame(&data, &size, &type, &content);) {
		if (type == FRAME_PAGES && content.len > PAGES_HEAD_SIZE)
			pack(&content);
		frame_put(out, (enum frame_type)type, content.data, content.len);
	}
}
