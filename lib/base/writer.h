/* Where results go: a buffer in front of a descriptor, which remembers a failed write. */
#pragma once

#include "base/buf.h"

struct writer {
	struct buf buf;		  /* append here, and call writer_step() between results */
	int fd;			  /* or -1, and all stays in `buf` */
	int error;		  /* the errno of the first failed write; later output is dropped */
	_Atomic uint64_t flushes; /* for another thread to see that it is not stuck */
	bool color;		  /* escape sequences are wanted */
	struct chunks *chunks;	  /* NULL unless it is shared */
	struct buf gaps;
};

/* Text that any thread can make, at any time until the next flush. */
struct filling {
	void (*fill)(struct buf *out, const struct filling *filling);
	const void *what, *context;
	const void *bytes; /* these are copied */
	size_t len;
};

struct pool;

/* From now on the pool's threads make the fillings. It must outlive the output, and may be NULL. */
void writer_share(struct writer *out, struct pool *pool);
/* Only for a shared output. The filling will stand at what is now the end of `buf`. */
void writer_leave_gap(struct writer *out, const struct filling *filling);

/* These return -1 once a write has failed. */
int writer_flush(struct writer *out);
int writer_pass_on(struct writer *out); /* the same, but a shared output may write later */

static inline int writer_step(struct writer *out)
{
	return out->buf.len + out->gaps.len >= (size_t)64 << 10 ? writer_pass_on(out)
								: -(out->error != 0);
}

/* Frees the buffer. It neither flushes nor closes. */
void writer_release(struct writer *out);

#define COLOR_RED "\033[31m"
#define COLOR_YELLOW "\033[33m"
#define COLOR_CYAN "\033[36m"
#define COLOR_BOLD "\033[1m"
#define COLOR_DIM "\033[2m"
#define COLOR_OFF "\033[m"

static inline void writer_color(struct writer *out, const char *color)
{
	if (out->color)
		buf_puts(&out->buf, color);
}
