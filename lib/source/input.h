/* The bytes of a recording: a file, or a pipe that can only be read in order. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct input {
	int fd;
	uint64_t size;	  /* of a regular file, or else UINT64_MAX */
	struct buf ahead; /* what has been read, from `ahead_at` on */
	uint64_t ahead_at;
	uint64_t at; /* the offset of the next byte */
};

/*
 * Points at the next `len` bytes, until the next call, and leaves `at` where it is. Returns how
 * many there are, which is fewer only at the end, or -1. It reads no more than it must wait for.
 */
ptrdiff_t input_peek(struct input *input, size_t len, const unsigned char **bytes,
		     struct error *err);

/* A private file with no name, in TMPDIR. On failure, errno has the cause. */
int temporary_open(void);
const char *temporary_folder(void);

/* Copies a pipe to a private temporary file, which takes its place. `at` must still be 0. */
int input_make_seekable(struct input *input, struct error *err);
/* Replaces `out` with exactly these bytes of a seekable input, or fails and leaves it empty. */
int input_read_at(const struct input *input, uint64_t at, size_t len, struct buf *out,
		  struct error *err);
