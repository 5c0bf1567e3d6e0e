#include "source/input.h"

#include <unistd.h>

#include "base/file.h"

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

static int cannot_keep(const char *folder, struct error *err)
{
	error_fill_errno(err, "it cannot be read in order, and copying it to %s failed", folder);
	return error_hint(err, "set TMPDIR to a folder with room, or give -i the file itself");
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int temporary_open(void)
{
	AUTO(mem) char *path = str_format("%s/kft-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

int input_make_seekable(struct input *input, struct error *err)
{
	/* A file on stdin may have been given to kft part of the way through. */
	if (input->size != UINT64_MAX && lseek(input->fd, 0, SEEK_CUR) == (off_t)input->ahead.len)
		return 0;
	const char *folder = temporary_folder();

	/* Now, so that memory cannot run out while only this function knows the copy. */
	buf_reserve(&input->ahead, 2 * READ_SIZE);
	AUTO(fd) int copy = temporary_open();
	const unsigned char *bytes;

	if (copy < 0)
		return cannot_keep(folder, err);
	for (ptrdiff_t len; (len = input_peek(input, READ_SIZE, &bytes, err)); input->at += len) {
		if (len < 0)
			return -1;
		if (fd_write_all(copy, bytes, (size_t)len) < 0)
			return cannot_keep(folder, err);
	}
	fd_release(&input->fd);
	input->fd = copy;
	input->size = input->at;
	copy = -1;
	return 0;
}

int input_read_at(const struct input *input, uint64_t at, size_t len, struct buf *out,
		  struct error *err)
{
	out->len = 0;
	char *to = buf_reserve(out, len);

	for (size_t done = 0; done < len;) {
		unsigned long long from = at + done;
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(input->fd, to + done, len - done, (off_t)from));

		if (got < 0)
			return error_errno(err, "cannot read it at byte %llu", from);
		if (!got)
			return error_set(err, EBADMSG, "it ends at byte %llu", from);
		done += (size_t)got;
	}
	out->len = len;
	return 0;
}
