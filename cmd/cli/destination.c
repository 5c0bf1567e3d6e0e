#include "cmd/cli/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/owner.h"
#include "cmd/cli/pager.h"
#include "cmd/cmd.h"

int destination_open(struct destination *to, const char *path, struct error *err)
{
	bool is_file = path && !str_eq(path, "-");
	int flags = is_file ? owner_check_output(path, err) : 0;

	if (flags < 0)
		return -1;
	int fd =
		is_file ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : STDOUT_FILENO;

	*to = (struct destination){.name = is_file ? path : "the output",
				   .is_file = is_file,
				   .created = is_file && fd >= 0};
	if (fd < 0 && errno == EEXIST)
		fd = open(path, O_WRONLY | O_CLOEXEC | flags);
	if (to->created)
		owner_give(fd);
	if (fd < 0) {
		error_fill_errno(err, "cannot write '%s'", path);
		return error_hint(err, "give -o a file in a folder that exists and can be written");
	}
	to->out = (struct writer){.fd = fd, .truncates = is_file, .color = color_wanted(fd)};
	return 0;
}

int destination_open_paged(struct destination *to, const char *path, struct error *err)
{
	if (!path)
		*to = (struct destination){.out = pager_open(), .is_paged = true};
	else if (destination_open(to, path, err) < 0)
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
	if (to->is_file && close(to->out.fd) < 0 && !to->out.error)
		to->out.error = errno;
	if (to->created && is_untouched)
		unlink(to->name);
	int status = writer_finish(&to->out, to->name);

	writer_release(&to->out);
	return status;
}
