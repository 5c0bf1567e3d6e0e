/* Makes a trace.dat of a stream. */
#pragma once

#include "output/record/stream_write.h"

/*
 * Version 7, which takes the compressed pages as they are. `comms` is in the form of
 * saved_cmdlines. Returns -1 with errno, or the size of the file.
 */
int64_t dat_write(int fd, struct stream_writer *stream, const struct buf *comms,
		  const char *kernel);
/* The same for version 6, which has neither compression nor checksums. */
int64_t dat_write_v6(int fd, struct stream_writer *stream, const struct buf *comms,
		     const char *kernel);
