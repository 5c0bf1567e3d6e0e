/* Output helpers for trace.dat versions 6 and 7. Numbers use the traced machine's byte order. */
#pragma once

#include "output/record/stream_write.h"
#include "source/dat/layout.h"

void dat_put(const struct stream_writer *stream, struct buf *out, uint64_t value, size_t size);
/* Includes the terminating NUL. */
void dat_put_string(struct buf *out, const char *text);
/* Writes the length, in `size_size` bytes, and then the bytes. */
void dat_put_sized(const struct stream_writer *stream, struct buf *out, size_t size_size,
		   const char *bytes, size_t len);
void dat_put_option(const struct stream_writer *stream, struct buf *out, enum dat_id id,
		    const void *bytes, size_t len);
/* Writes the magic, the version and the machine description. */
void dat_put_start(const struct stream_writer *stream, struct buf *out, const char *version);
/* `id` is from DAT_HEADER_INFO to DAT_CMDLINES. `comms` has the format of saved_cmdlines. */
void dat_put_part(const struct stream_writer *stream, struct buf *out, enum dat_id id,
		  const struct buf *comms);

/* Iterates `buffer` over the main buffer and every other buffer that has pages. */
#define dat_buffers_each(buffer, stream)                                                  \
	for (const struct written_buffer *buffer = dat_next_buffer(stream, NULL); buffer; \
	     buffer = dat_next_buffer(stream, buffer))
const struct written_buffer *dat_next_buffer(const struct stream_writer *stream,
					     const struct written_buffer *after);
const char *dat_buffer_name(const struct stream_writer *stream,
			    const struct written_buffer *buffer);
const char *dat_buffer_clock(const struct written_buffer *buffer);
