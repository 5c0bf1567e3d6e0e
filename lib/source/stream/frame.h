/*
 * The stream format, used for a recording in progress or in a pipe. It is append-only: the magic,
 * followed by frames. Documentation/recordings.md describes the layout.
 */
#pragma once

#include "base/buf.h"

#define PART_SUFFIX ".part"

#define STREAM_MAGIC "\x89kft\r\n\x1a\n"
#define STREAM_MAGIC_SIZE 8
#define STREAM_VERSION 1

#define FRAME_MARK "kftF"
#define FRAME_HEAD_SIZE 20
#define FRAME_LIMIT ((size_t)16 << 20)
/* The maximum uncompressed size of the pages in one frame. */
#define CHUNK_LIMIT ((size_t)256 << 10)

/* A reader skips a type that it does not know. */
enum frame_type {
	FRAME_MACHINE = 1, /* version, big-endian, long size, page size: 4 bytes each */
	FRAME_METADATA,
	FRAME_FORMAT, /* the system, a NUL and the text */
	FRAME_SYMBOLS,
	FRAME_STRINGS,
	FRAME_PAGES, /* CPU, internal flag, uncompressed size (4 bytes each); zstd frame */
	FRAME_SYNC,  /* 8 bytes: every event up to this time has been written */
	FRAME_END,
	FRAME_PLAIN_PAGES, /* like FRAME_PAGES, but uncompressed, and with a quicker checksum */
};

#define PAGES_HEAD_SIZE 12

/* Every number in a frame is little-endian. */
uint64_t little_endian(const void *at, size_t size);
void put_little_endian(struct buf *out, uint64_t value, size_t size);
uint32_t checksum(const void *bytes, size_t len);

/* Returns the frame's offset. The caller appends the payload, and then calls frame_end(). */
size_t frame_begin(struct buf *out, enum frame_type type);
void frame_end(struct buf *out, size_t start);
void frame_put(struct buf *out, enum frame_type type, const void *bytes, size_t len);

struct frame {
	uint32_t type;
	uint32_t len;
	uint32_t checksum; /* of the payload */
};

uint32_t frame_checksum(uint32_t type, const void *payload, size_t len);
/* Parses FRAME_HEAD_SIZE bytes. Returns false if they are not a valid frame header. */
bool frame_read_head(const unsigned char *head, struct frame *frame);
