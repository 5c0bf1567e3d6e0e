/* Converts a stream to a trace.dat file. */
#pragma once

#include "output/record/stream_write.h"

/*
 * Writes version 7, copying the compressed pages unchanged. `comms` has the format of
 * saved_cmdlines. Returns the file size, or -1 with errno set.
 */
int64_t dat_write(int fd, struct stream_writer *stream, const struct buf *comms,
		  const char *kernel);
/* Like dat_write(), but writes version 6, which has no compression or checksums. */
int64_t dat_write_v6(int fd, struct stream_writer *stream, const struct buf *comms,
		     const char *kernel);
