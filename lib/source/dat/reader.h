/* Internals of the trace.dat reader. Each part reports damage with recording_damaged(). */
#pragma once

#include <inttypes.h>

#include "source/dat/clock.h"
#include "source/dat/layout.h"
#include "source/recording.h"

/* Reads a range of the file or a decompressed section. After a failure, all reads fail. */
struct dat_cursor {
	struct dat_reader *reader;
	const char *what; /* for messages: "its WHAT" */
	uint64_t origin;  /* the file offset, for messages */
	uint64_t at, end;
	const char *memory; /* NULL when reading from the file */
	bool failed;
	struct buf bytes;
};

struct dat_buffer {
	struct instance instance;
	uint64_t at; /* the offset of its section, or of its CPU list in version 6 */
	uint32_t page_size;
	bool compressed;
	bool internal;
};

struct dat_chunk {
	uint64_t at;	    /* the offset of its header */
	uint64_t len, size; /* compressed and uncompressed */
};

/* A range of chunks to skip. */
struct dat_skip {
	uint64_t at, end;
	uint32_t count;
};

/* One CPU's data in one buffer. */
struct dat_cpu_buffer {
	struct page_source source;
	struct dat_reader *reader;
	struct dat_buffer *buffer;
	int cpu;
	uint64_t at, end; /* the unread range */
	uint32_t chunks_left;
	bool is_cut; /* the data is truncated at `end` */
	bool is_damaged;
	bool after_gap; /* a lost-events marker is pending */
	uint64_t held;
	struct buf pages;
	size_t used; /* bytes of `pages` already consumed */
	struct dat_skip skips[2];
	struct dat_readahead *ahead; /* the first of its jobs, or NULL */
	uint64_t ahead_at;	     /* where the next job starts */
};

struct dat_reader {
	struct recording *recording;
	struct machine machine;
	int version;
	enum {
		COMPRESSION_NONE,
		COMPRESSION_ZLIB,
		COMPRESSION_ZSTD
	} compression;
	uint64_t sections[DAT_BUFFER_TEXT]; /* file offsets by ID; 0 if absent */
	uint32_t cpus;
	char *kernel; /* or NULL */
	bool by_kft;
	bool has_clock_option;
	bool is_dated;
	bool has_instances; /* also set for any trace that kft did not record */
	bool counts_ticks;  /* from the clock option, for a buffer whose own clock is lost */
	bool has_text;	    /* holds a latency tracer's text instead of pages */
	struct dat_clock clock;
	struct {
		VEC(struct dat_buffer *);
	} buffers;
	struct {
		VEC(struct dat_cpu_buffer);
	} cpu_buffers;

	/* Bytes decompressed, in memory now, and spent on bad chunks. Each has a limit. */
	uint64_t unpacked, held, wasted;
	struct ZSTD_DCtx_s *zstd;
	struct buf packed;
	size_t aheads;
	struct dat_readahead *spare_aheads;
};

/* cursor.c */
struct dat_cursor dat_cursor_at(struct dat_reader *reader, uint64_t at, const char *what);
/* Returns a cursor over the next `len` bytes. It is valid until `cursor` is used again. */
struct dat_cursor dat_cursor_part(struct dat_cursor *cursor, uint64_t len);
void dat_cursor_release(struct dat_cursor *cursor);
void dat_cursor_fail(struct dat_cursor *cursor);
/* Results are valid until the next call. After a failure, these return NULL, 0 and "". */
const char *dat_take(struct dat_cursor *cursor, uint64_t len);
uint64_t dat_take_number(struct dat_cursor *cursor, size_t size);
const char *dat_take_string(struct dat_cursor *cursor);

struct dat_section {
	enum dat_id id;
	bool compressed;
	uint64_t size;
};

struct dat_section dat_take_section_head(struct dat_cursor *cursor);
/* Returns a cursor over the decompressed contents of the section at `at`. */
struct dat_cursor dat_section_open(struct dat_reader *reader, uint64_t at, enum dat_id id,
				   const char *what);
/* Decompresses `len` bytes at `at` into `out`. Returns false unless the result has `size` bytes. */
bool dat_decompress(struct dat_reader *reader, uint64_t at, uint64_t len, uint64_t size,
		    struct buf *out);
/* Like that, but appends, from bytes in memory. Thread-safe if each thread has its own `zstd`. */
bool dat_decompress_bytes(const struct dat_reader *reader, struct ZSTD_DCtx_s *zstd,
			  const struct buf *packed, uint64_t size, struct buf *out);
/* True if these four bytes can be the start of compressed data. */
bool dat_looks_compressed(const struct dat_reader *reader, const unsigned char *bytes);

/* catalog.c. In version 6, the parts follow each other at `row`. For version 7, pass NULL. */
int dat_read_catalog(struct dat_reader *reader, struct dat_cursor *row, struct error *err);

/* options.c */
void dat_read_v6_buffers(struct dat_reader *reader, struct dat_cursor *cursor);
/* Follows the chain of option sections from `at`. Returns false if the chain is broken. */
bool dat_read_v7_options(struct dat_reader *reader, uint64_t at);

/* kft_section.c. If kft's section is at `at`, verifies the checksums and returns the metadata. */
bool dat_check_kft_section(struct dat_reader *reader, uint64_t at, struct buf *metadata);

/* cpu_buffers.c. dat_add_buffer() returns NULL if there are too many buffers. */
struct dat_buffer *dat_add_buffer(struct dat_reader *reader, const char *name, uint64_t at);
void dat_add_cpu_buffer(struct dat_reader *reader, struct dat_buffer *buffer, uint64_t cpu,
			uint64_t at, uint64_t size);
/* Call after adding them all. Checks their ranges for overlap and truncation, and labels them. */
void dat_finish_cpu_buffers(struct dat_reader *reader);
void dat_release_cpu_buffers(struct dat_reader *reader);

/* pages.c */
#define DAT_CHUNK_HEAD_SIZE 8
void dat_cpu_buffer_start(struct dat_cpu_buffer *cpu_buffer, struct merge *merge);
/* Reads the chunk header at `at`. Returns false if no valid chunk starts there. */
bool dat_chunk_at(const struct dat_cpu_buffer *cpu_buffer, uint64_t at, struct dat_chunk *chunk);
/* The offset of the next chunk to read. It takes `chunk` and any skipped ones from the count. */
uint64_t dat_chunk_after(const struct dat_cpu_buffer *cpu_buffer, const struct dat_chunk *chunk,
			 uint32_t *chunks_left);

/* readahead.c */
void dat_readahead_start(struct dat_cpu_buffer *cpu_buffer);
/* If the next chunks were read ahead, moves them to cpu_buffer->pages and advances past them. */
bool dat_readahead_take(struct dat_cpu_buffer *cpu_buffer);
void dat_readahead_release(struct dat_reader *reader);

/* seek.c */
void dat_plan_skips(struct dat_cpu_buffer *cpu_buffer);

/* salvage.c. Scans the sections from `at` for the data that the lost options pointed to. */
void dat_salvage(struct dat_reader *reader, uint64_t at);
