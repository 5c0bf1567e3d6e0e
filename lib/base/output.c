#include "base/output.h"

#include <errno.h>

#include "base/file.h"

int output_flush(struct output *out)
{
	if (out->fd < 0)
		return 0;
	if (!out->error && out->buf.len && fd_write_all(out->fd, out->buf.data, out->buf.len) < 0)
		out->error = errno;
	out->buf.len = 0;
	out->flushes++;
	return out->error ? -1 : 0;
}

void output_release(struct output *out)
{
	buf_release(&out->buf);
}
