/* Makes a trace.dat version 7 of a stream, whose compressed pages it copies as they are. */
#pragma once

#include "file/stream_write.h"

/* `comms` is in the form of saved_cmdlines. Returns -1 with errno, or the size of the file. */
int64_t dat_write(int fd, struct stream_writer *stream, const struct buf *comms,
		  const char *kernel);
