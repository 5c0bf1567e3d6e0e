#include "file/input.h"

#include <unistd.h>

#define READ_SIZE ((size_t)64 << 10)

ptrdiff_t input_peek(struct input *input, size_t len, const unsigned char **bytes,
		     struct error *err)
{
	struct buf *ahead = &input->ahead;
	size_t used = (size_t)(input->at - input->ahead_at);

	if (ahead->len - used < len) {
		memmove(buf_str(ahead), buf_str(ahead) + used, ahead->len - used);
		ahead->len -= used;
		input->ahead_at = input->at;
		used = 0;
	}
	/* The buffer grows with what arrives, not with what a damaged length asks for. */
	while (ahead->len - used < len) {
		ssize_t got = TEMP_FAILURE_RETRY(
			read(input->fd, buf_reserve(ahead, READ_SIZE), READ_SIZE));

		if (got < 0)
			return error_errno(err, "cannot read it at byte %llu",
					   (unsigned long long)(input->ahead_at + ahead->len));
		if (!got)
			break;
		ahead->len += (size_t)got;
	}
	*bytes = (const unsigned char *)buf_str(ahead) + used;
	return (ptrdiff_t)MIN(len, ahead->len - used);
}
