/* Verifies a trace.dat written by kft against the checksums in its DAT_KFT section. */
#include <zlib.h>

#include "source/dat/reader.h"
#include "source/stream/frame.h"

#define PIECE_SIZE ((size_t)1 << 20)

static bool has_checksum(struct recording *recording, uint64_t at, uint64_t len, uint64_t expected)
{
	AUTO(buf) struct buf piece = {0};
	uLong sum = 0;

	for (uint64_t end = at + len; at < end; at += piece.len) {
		if (!recording_read_at(recording, at, (size_t)MIN(end - at, PIECE_SIZE), &piece))
			return false;
		sum = crc32_z(sum, (const Bytef *)piece.data, piece.len);
	}
	return sum == expected;
}

static void check_ranges(struct recording *recording, const char *range, uint64_t count)
{
	uint64_t size = recording->input.size, left = size;

	for (; count; count--, range += DAT_KFT_RANGE_SIZE) {
		uint64_t at = little_endian(range, 8), len = little_endian(range + 8, 8);

		/* Ranges must not overlap, so their total cannot exceed the file size. */
		if (at > size || len > MIN(size - at, left) ||
		    !has_checksum(recording, at, len, little_endian(range + 16, 4))) {
			recording_damaged(recording,
					  "the %" PRIu64 " bytes from byte %" PRIu64
					  " do not match their checksum",
					  len, at);
			return;
		}
		left -= len;
	}
}

static void check_size(struct recording *recording, uint64_t expected)
{
	uint64_t size = recording->input.size;

	if (size < expected)
		recording_damaged(recording, "it ends at byte %" PRIu64 " of %" PRIu64, size,
				  expected);
	else if (size > expected)
		recording_damaged(recording, "what follows byte %" PRIu64 " is no part of it",
				  expected);
}

bool dat_check_kft_section(struct dat_reader *reader, uint64_t at, struct buf *metadata)
{
	AUTO(dat_cursor) struct dat_cursor cursor = dat_cursor_at(reader, at, "header");
	struct dat_section section = dat_take_section_head(&cursor);

	if (section.id != DAT_KFT)
		return false;
	cursor.what = "checksums";
	struct dat_cursor content = dat_cursor_part(&cursor, section.size);
	const char *head = dat_take(&content, DAT_KFT_HEAD_SIZE);

	if (!head)
		return true;
	if (little_endian(head, 4) != DAT_KFT_VERSION) {
		recording_damaged(reader->recording,
				  "the section at byte %" PRIu64 " is damaged, or from a newer kft",
				  at);
		return true;
	}
	if (little_endian(head + 4, 4) != checksum(head + 8, (size_t)section.size - 8))
		dat_cursor_fail(&content);
	uint64_t count = little_endian(head + 16, 4);
	const char *ranges = dat_take(&content, count * DAT_KFT_RANGE_SIZE);

	if (!ranges)
		return true;
	check_size(reader->recording, little_endian(head + 8, 8));
	check_ranges(reader->recording, ranges, count);
	buf_add(metadata, content.memory + content.at, (size_t)(content.end - content.at));
	return true;
}
