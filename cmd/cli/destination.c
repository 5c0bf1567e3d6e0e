#include "cmd/cli/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include "cmd/cli/pager.h"
#include "cmd/cmd.h"

struct destination destination_for(const char *path)
{
	return (struct destination){.file.path = path ?: "-",
				    .out.fd = -1,
				    .is_named = path,
				    .is_file = path && !str_eq(path, "-")};
}

/* Some file systems have no modes, which is no reason to fail. */
static int make_private(struct destination *to, int fd, struct error *err)
{
	mode_t widest = output_file_mode(&to->file, fd) | 0111;
	struct stat status;

	if (fstat(fd, &status) < 0 || !(status.st_mode & 0066 & ~widest))
		return 0;
	if (fchmod(fd, status.st_mode & widest) == 0)
		to->old_mode = status.st_mode;
	if (to->old_mode || !geteuid() || status.st_uid == geteuid())
		return 0;
	error_fill(err, EPERM, STATUS_FAILURE,
		   "cannot write %s: it is another user's, and open to more users than the trace",
		   to->file.path);
	return error_hint(err, "give -o a new name");
}

static int open_file(struct destination *to, struct error *err)
{
	const char *path = to->file.path;
	int flags = output_file_check(&to->file, err);

	if (flags < 0)
		return -1;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if ((to->created = fd >= 0)) {
		output_file_adopt(&to->file, fd);
		return fd;
	}
	if (errno != EEXIST || (fd = open(path, O_WRONLY | O_CLOEXEC | flags)) < 0)
		return output_file_failed(path, errno, err);
	if (make_private(to, fd, err) < 0)
		fd_release(&fd);
	return fd;
}

int destination_open(struct destination *to, struct error *err)
{
	bool is_direct = output_file_is_direct(&to->file);
	int fd = !to->is_file ? STDOUT_FILENO
		 : is_direct  ? output_file_open_direct(&to->file, err)
			      : open_file(to, err);

	if (fd < 0)
		return -1;
	to->out = (struct writer){.fd = fd,
				  .truncates = !is_direct,
				  .color = color_wanted(fd),
				  .is_terminal = isatty(fd)};
	return 0;
}

int destination_open_paged(struct destination *to, struct error *err)
{
	if ((to->is_paged = !to->is_named))
		to->out = pager_open();
	else if (destination_open(to, err) < 0)
		return -1;
	writer_flush(&to->out);
	return 0;
}

int destination_close(struct destination *to)
{
	if (to->is_paged)
		return pager_close(&to->out);
	bool is_untouched = to->out.truncates && !to->out.buf.len;

	to->out.truncates &= !is_untouched;
	writer_flush(&to->out);
	if (is_untouched && to->old_mode)
		fchmod(to->out.fd, to->old_mode);
	if (to->is_file && close(to->out.fd) < 0 && !to->out.error)
		to->out.error = errno;
	if (to->created && is_untouched)
		unlink(to->file.path);
	int status = writer_finish(&to->out, to->is_file ? to->file.path : "the output");

	writer_release(&to->out);
	return status;
}
