/* Buffered output to a file descriptor. The first write error is sticky. */
#pragma once

#include "base/buf.h"

struct writer {
	struct buf buf;		  /* append here, and call writer_step() between results */
	int fd;			  /* -1 keeps all output in `buf` */
	int error;		  /* the errno of the first failed write; later output is dropped */
	_Atomic uint64_t flushes; /* lets another thread detect blocked output */
	bool truncates;		  /* the file keeps its old content until the first flush */
	bool color;		  /* print colour escape sequences */
	bool is_terminal;	  /* a person reads it, perhaps through a pager */
	struct chunks *chunks;	  /* NULL unless writer_share() was given a pool */
	struct buf gaps;
};

/* Deferred output: any thread may call `fill` to format it, at any time before the next flush. */
struct filling {
	void (*fill)(struct buf *out, const struct filling *filling);
	const void *what, *context;
	const void *bytes; /* copied by writer_leave_gap() */
	size_t len;
};

struct pool;

/* Formats deferred output on the pool's threads. `pool` must outlive `out`, and may be NULL. */
void writer_share(struct writer *out, struct pool *pool);
/* Queues deferred output at the current end of `buf`. Only for a writer that has a pool. */
void writer_leave_gap(struct writer *out, const struct filling *filling);

/* These return -1 once a write has failed. */
int writer_flush(struct writer *out);
int writer_pass_on(struct writer *out); /* like flush, but with a pool the write may be later */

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
