/* What the parts of the trace.dat reader share. Damage goes to recording_damaged() where it is met.
 */
#pragma once

#include <inttypes.h>

#include "source/dat/clock.h"
#include "source/dat/layout.h"
#include "source/recording.h"

/* A run of the file's bytes, or of what a section unpacked to. After a failure it gives nothing. */
struct dat_cursor {
	struct dat_reader *reader;
	const char *what; /* for messages: "its WHAT" */
	uint64_t origin;  /* in the file, for messages */
	uint64_t at, end;
	const char *memory; /* NULL for the file itself */
	bool failed;
	struct buf bytes;
};

struct dat_buffer {
	struct instance instance;
	uint64_t at; /* of its section, or in version 6 of its list of CPUs */
	uint32_t page_size;
	bool compressed;
	bool internal;
};

struct dat_chunk {
	uint64_t at;	    /* of its head */
	uint64_t len, size; /* packed and unpacked */
};

/* Chunks that are passed over. */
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
	uint64_t at, end; /* what is still to be read */
	uint32_t chunks_left;
	bool is_cut; /* more should have followed `end` */
	bool is_damaged;
	bool after_gap; /* a mark of loss is due */
	uint64_t held;
	struct buf pages;
	size_t used; /* of `pages` */
	struct dat_skip skips[2];
	struct dat_ahead *ahead; /* or NULL */
};

struct dat_reader {
	struct recording *recording;
	struct machine machine;
	int version;
	enum {
		PACKED_NOT,
		PACKED_ZLIB,
		PACKED_ZSTD
	} packing;
	uint64_t sections[DAT_BUFFER_TEXT]; /* their offsets by id, or 0 */
	uint32_t cpus;
	char *kernel; /* or NULL */
	bool by_kft;
	bool has_clock_option;
	bool is_dated;
	bool has_instances; /* or anything else that a trace of kft's own making has not */
	bool counts_ticks;  /* by that option, for a buffer whose own word is lost */
	bool has_text;	    /* a latency tracer's, in place of pages */
	struct dat_clock clock;
	struct {
		VEC(struct dat_buffer *);
	} buffers;
	struct {
		VEC(struct dat_cpu_buffer);
	} cpu_buffers;

	/* What the file has made kft do so far. Each has a limit. */
	uint64_t unpacked, held, wasted;
	struct ZSTD_DCtx_s *zstd;
	struct buf packed;
	size_t aheads;
	struct dat_ahead *spare_aheads;
};

/* dat_cursor.c */
struct dat_cursor dat_cursor_at(struct dat_reader *reader, uint64_t at, const char *what);
/* The next `len` bytes as a cursor of their own, which lasts until `cursor` is used again. */
struct dat_cursor dat_cursor_part(struct dat_cursor *cursor, uint64_t len);
void dat_cursor_release(struct dat_cursor *cursor);
void dat_cursor_fail(struct dat_cursor *cursor);
/* These last until the next call. They give NULL, 0 and "" once it has failed. */
const char *dat_take(struct dat_cursor *cursor, uint64_t len);
uint64_t dat_take_number(struct dat_cursor *cursor, size_t size);
const char *dat_take_string(struct dat_cursor *cursor);

struct dat_section {
	enum dat_id id;
	bool compressed;
	uint64_t size;
};

struct dat_section dat_take_section_head(struct dat_cursor *cursor);
/* The content of the section at `at`, unpacked. */
struct dat_cursor dat_section_open(struct dat_reader *reader, uint64_t at, enum dat_id id,
				   const char *what);
/* Replaces `out` with what `len` bytes at `at` unpack to. False unless that is `size` bytes. */
bool dat_unpack(struct dat_reader *reader, uint64_t at, uint64_t len, uint64_t size,
		struct buf *out);
/* The same for bytes that are at hand. Any thread may call it, with a context of its own. */
bool dat_unpack_bytes(const struct dat_reader *reader, struct ZSTD_DCtx_s *zstd,
		      const struct buf *packed, uint64_t size, struct buf *out);
/* Whether packed data can start with these four bytes. */
bool dat_looks_packed(const struct dat_reader *reader, const unsigned char *bytes);

/* dat_catalog.c. Version 6 has the parts in a row at `row`; for version 7 that is NULL. */
int dat_read_catalog(struct dat_reader *reader, struct dat_cursor *row, struct error *err);

/* dat_options.c */
void dat_read_v6_buffers(struct dat_reader *reader, struct dat_cursor *cursor);
/* Follows the chain of sections from `at`. False if it breaks. */
bool dat_read_v7_options(struct dat_reader *reader, uint64_t at);

/* dat_own.c. Checks the file against kft's section, if one is at `at`, and gives its keys. */
bool dat_check_own(struct dat_reader *reader, uint64_t at, struct buf *metadata);

/* dat_lanes.c. This gives NULL if there are too many. */
struct dat_buffer *dat_add_buffer(struct dat_reader *reader, const char *name, uint64_t at);
void dat_add_cpu_buffer(struct dat_reader *reader, struct dat_buffer *buffer, uint64_t cpu,
			uint64_t at, uint64_t size);
/* Once all have been added: checks them against each other and the file, and labels them. */
void dat_finish_cpu_buffers(struct dat_reader *reader);
void dat_release_cpu_buffers(struct dat_reader *reader);

/* dat_pages.c */
#define DAT_CHUNK_HEAD_SIZE 8
void dat_cpu_buffer_start(struct dat_cpu_buffer *cpu_buffer, struct merge *merge);
/* False unless one of the CPU buffer's chunks can start there. */
bool dat_chunk_at(const struct dat_cpu_buffer *cpu_buffer, uint64_t at, struct dat_chunk *chunk);

/* dat_ahead.c */
void dat_ahead_start(struct dat_cpu_buffer *cpu_buffer);
/* True if that has left the pages of the CPU buffer's next chunk in its hand. */
bool dat_ahead_take(struct dat_cpu_buffer *cpu_buffer);
void dat_ahead_release(struct dat_reader *reader);

/* dat_seek.c */
void dat_plan_skips(struct dat_cpu_buffer *cpu_buffer);

/* dat_salvage.c. Finds what the lost options would have pointed at, in the sections from `at`. */
void dat_salvage(struct dat_reader *reader, uint64_t at);
