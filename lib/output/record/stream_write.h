/* Writes the stream format, and keeps an index of its chunks for conversion to trace.dat. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "base/writer.h"
#include "format/format.h"
#include "source/merge.h"
#include "source/stream/frame.h"

struct chunk {
	uint64_t at; /* the offset of its zstd frame, or of its plain pages, in the stream */
	uint32_t packed_size; /* if it is plain, this is known only once a trace.dat has it */
	uint32_t size;
	bool is_plain;
};

struct written_cpu_buffer {
	struct cpu_buffer cpu_buffer;
	struct buf pages;	   /* not yet written; the last may be partly filled */
	struct page_writer writer; /* fills the last page */
	struct {
		VEC(struct chunk);
	} chunks;
};

/* The stream has only the first two. Higher numbers are for instances from a trace-cmd file. */
enum {
	BUFFER_OWN,
	BUFFER_MAIN, /* plus an instance's number */
};

struct written_buffer {
	const struct instance *instance;  /* or NULL */
	VEC(struct written_cpu_buffer *); /* by CPU; NULL where there is none */
};

/* Append-only text. The first `written` bytes are already in the stream. */
struct written_text {
	struct buf text;
	size_t written;
};

struct stream_writer {
	const struct machine *machine;
	struct writer out;
	bool keeps_index;
	bool is_single_buffer; /* BUFFER_OWN is left out, and instances go to BUFFER_MAIN */
	uint64_t size;
	struct written_text metadata, symbols, strings;
	struct {
		VEC(const struct format *);
	} formats;
	struct {
		VEC(struct written_buffer);
	} buffers;
	size_t cpus;	     /* the machine's; at least 1, and above each CPU that has a buffer */
	size_t waiting;	     /* bytes of pages since the last sync */
	bool is_flood;	     /* many came between the last two syncs, or have come since */
	uint64_t plain_room; /* how many bytes of a flood's pages it may yet leave uncompressed */

	/* Private. */
	size_t formats_written;
	struct ZSTD_CCtx_s *zstd;
};

/* Nothing is written until the first pages or sync, so the caller can fill in `metadata` first. */
void stream_writer_init(struct stream_writer *writer, const struct machine *machine, int fd,
			bool keeps_index);
void stream_writer_release(struct stream_writer *writer);

/* Writes a record or a lost-events marker. Add its format, symbols and strings first. */
void stream_write_record(struct stream_writer *writer, const struct record *record);
/* Writes all of a page's records, by copying it. */
void stream_write_page(struct stream_writer *writer, const struct cpu_buffer *cpu_buffer,
		       const struct page *page);
/* Flushes all pending data. Every later record must have a timestamp after `until`. */
void stream_write_sync(struct stream_writer *writer, uint64_t until);
void stream_write_end(struct stream_writer *writer);

/* Appends the bytes as one zstd frame with a checksum. */
void stream_compress(struct stream_writer *writer, struct buf *out, const void *bytes, size_t len);
