/* Bounds-checked reading of numbers, strings and sections from a trace.dat. */
#include <zlib.h>
#include <zstd.h>

#include "source/dat/reader.h"
#include "source/stream/frame.h"

/* Includes the NUL. The longest strings are directory names. */
#define STRING_LIMIT 256
/* The highest possible compression ratios. */
#define ZLIB_BEST_RATIO 1032
#define ZSTD_BEST_RATIO 32768

struct dat_cursor dat_cursor_at(struct dat_reader *reader, uint64_t at, const char *what)
{
	uint64_t size = reader->recording->input.size;

	return (struct dat_cursor){
		.reader = reader, .what = what, .origin = at, .at = MIN(at, size), .end = size};
}

struct dat_cursor dat_cursor_part(struct dat_cursor *cursor, uint64_t len)
{
	uint64_t origin = cursor->memory ? cursor->origin : cursor->at;
	const char *bytes = dat_take(cursor, len);

	return (struct dat_cursor){.reader = cursor->reader,
				   .what = cursor->what,
				   .origin = origin,
				   .end = bytes ? len : 0,
				   .memory = bytes ?: "",
				   .failed = !bytes};
}

void dat_cursor_release(struct dat_cursor *cursor)
{
	buf_release(&cursor->bytes);
}

void dat_cursor_fail(struct dat_cursor *cursor)
{
	if (!cursor->failed)
		recording_damaged(cursor->reader->recording,
				  "there is damage in its %s, near byte %" PRIu64, cursor->what,
				  cursor->memory ? cursor->origin : cursor->at);
	cursor->failed = true;
}

static bool has_room(struct dat_cursor *cursor, uint64_t len)
{
	struct recording *recording = cursor->reader->recording;

	if (cursor->failed || len <= cursor->end - cursor->at)
		return !cursor->failed;
	if (!cursor->memory && cursor->end == recording->input.size && len <= CATALOG_LIMIT) {
		recording_damaged(recording, "it ends at byte %" PRIu64 ", %s its %s", cursor->end,
				  cursor->origin < cursor->end ? "in" : "before", cursor->what);
		cursor->failed = true;
	}
	dat_cursor_fail(cursor);
	return false;
}

const char *dat_take(struct dat_cursor *cursor, uint64_t len)
{
	if (len > CATALOG_LIMIT)
		dat_cursor_fail(cursor);
	if (!has_room(cursor, len))
		return NULL;
	cursor->at += len;
	if (cursor->memory)
		return cursor->memory + cursor->at - len;
	cursor->failed = !recording_read_at(cursor->reader->recording, cursor->at - len,
					    (size_t)len, &cursor->bytes);
	return cursor->failed ? NULL : cursor->bytes.data;
}

uint64_t dat_take_number(struct dat_cursor *cursor, size_t size)
{
	const char *bytes = dat_take(cursor, size);

	return bytes ? machine_number(&cursor->reader->machine, bytes, size, false) : 0;
}

const char *dat_take_string(struct dat_cursor *cursor)
{
	size_t most = (size_t)MIN(cursor->end - cursor->at, STRING_LIMIT);
	const char *text = dat_take(cursor, most);

	if (!text)
		return "";
	size_t len = strnlen(text, most);

	cursor->at -= most;
	if (len == STRING_LIMIT)
		dat_cursor_fail(cursor);
	if (!has_room(cursor, len + 1))
		return "";
	cursor->at += len + 1;
	return text;
}

struct dat_section dat_take_section_head(struct dat_cursor *cursor)
{
	struct dat_section section = {.id = (enum dat_id)dat_take_number(cursor, 2)};

	section.compressed = dat_take_number(cursor, 2) & DAT_COMPRESSED;
	dat_take_number(cursor, 4); /* its description */
	section.size = dat_take_number(cursor, 8);
	return section;
}

bool dat_looks_compressed(const struct dat_reader *reader, const unsigned char *bytes)
{
	if (reader->compression == COMPRESSION_ZSTD)
		return little_endian(bytes, 4) == ZSTD_MAGICNUMBER;
	return bytes[0] % 16 == Z_DEFLATED && (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

bool dat_decompress_bytes(const struct dat_reader *reader, struct ZSTD_DCtx_s *zstd,
			  const struct buf *packed, uint64_t size, struct buf *out)
{
	bool is_zstd = reader->compression == COMPRESSION_ZSTD;
	uLongf got = (uLongf)size;

	if (reader->compression == COMPRESSION_NONE ||
	    size > (uint64_t)packed->len * (is_zstd ? ZSTD_BEST_RATIO : ZLIB_BEST_RATIO))
		return false;
	void *to = buf_reserve(out, (size_t)size);
	int status = Z_OK;

	if (is_zstd)
		got = ZSTD_decompressDCtx(zstd, to, (size_t)size, packed->data, packed->len);
	else
		status = uncompress(to, &got, (const Bytef *)packed->data, (uLong)packed->len);
	if (status == Z_MEM_ERROR)
		mem_exhausted();
	if (status != Z_OK)
		return false;
	out->len += got == size ? got : 0;
	return got == size;
}

bool dat_decompress(struct dat_reader *reader, uint64_t at, uint64_t len, uint64_t size,
		    struct buf *out)
{
	out->len = 0;
	return recording_read_at(reader->recording, at, (size_t)len, &reader->packed) &&
	       dat_decompress_bytes(reader, reader->zstd, &reader->packed, size, out);
}

static void decompress_section(struct dat_cursor *cursor)
{
	struct dat_reader *reader = cursor->reader;
	uint64_t len = dat_take_number(cursor, 4), size = dat_take_number(cursor, 4);

	if (!has_room(cursor, len))
		return;
	bool fits = MAX(len, size) <= CATALOG_LIMIT - reader->unpacked;

	reader->unpacked += fits ? MAX(len, size) : 0;
	if (!fits || (size && !dat_decompress(reader, cursor->at, len, size, &cursor->bytes))) {
		dat_cursor_fail(cursor);
		return;
	}
	cursor->memory = buf_str(&cursor->bytes);
	cursor->at = 0;
	cursor->end = size;
}

struct dat_cursor dat_section_open(struct dat_reader *reader, uint64_t at, enum dat_id id,
				   const char *what)
{
	struct dat_cursor cursor = dat_cursor_at(reader, at, what);
	struct dat_section section = dat_take_section_head(&cursor);

	if (section.id != id)
		dat_cursor_fail(&cursor);
	if (section.compressed)
		decompress_section(&cursor);
	else if (section.size < cursor.end - cursor.at)
		cursor.end = cursor.at + section.size;
	return cursor;
}
