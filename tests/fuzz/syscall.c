/* Records of system calls. An input is a page, which is read with a real recording's formats. */
#include "fuzz.h"
#include "source/stream/frame.h"

#define PAGE 4096
#define STORED "tests/fuzz/calls.stream"

static void split_stored(struct buf *before_pages, struct seeds *seeds)
{
	AUTO(buf) struct buf stored = {0};
	AUTO(buf) struct buf content = {0};

	unframe(STORED, &stored);
	const unsigned char *data = (unsigned char *)stored.data;

	for (int type; next_plain_frame(&data, &stored.len, &type, &content);) {
		if (type < FRAME_PAGES)
			put_plain_frame(before_pages, type, content.data, content.len);
		for (size_t at = PAGES_HEAD_SIZE; seeds && type == FRAME_PAGES && at < content.len;
		     at += PAGE)
			seeds_add(seeds, content.data + at, PAGE);
	}
}

static void run(const unsigned char *data, size_t size)
{
	/* As lines of kft trace, in text and JSON, as a report, and as two exports. */
	static const size_t picks[] = {2, 10, 2, 10, 0, 13, 6};
	static struct buf start;
	AUTO(buf) struct buf plain = {0};
	AUTO(buf) struct buf pages = {0};
	AUTO(buf) struct buf stream = {0};

	if (!start.len) {
		split_stored(&plain, NULL);
		reframe((unsigned char *)plain.data, plain.len, &start);
		plain.len = 0;
	}
	size = MIN(size, PAGE);
	put_little_endian(&pages, 0, 8);
	put_little_endian(&pages, PAGE, 4);
	buf_add(&pages, data, size);
	buf_fill(&pages, 0, (ptrdiff_t)(PAGE - size));
	put_plain_frame(&plain, FRAME_PAGES, pages.data, pages.len);
	put_plain_frame(&plain, FRAME_END, "", 0);
	buf_add(&stream, start.data, start.len);
	reframe((unsigned char *)plain.data, plain.len, &stream);
	play_recording(stream.data, stream.len, picks[checksum(data, size) % ARRAY_SIZE(picks)]);
}

static void seed(struct seeds *seeds)
{
	AUTO(buf) struct buf ignored = {0};

	split_stored(&ignored, seeds);
}

const struct fuzz_target syscall_target = {"syscall", run, seed};
