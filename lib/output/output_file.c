#include "output/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/owner.h"
#include "source/dat/layout.h"
#include "source/recording.h"
#include "source/stream/frame.h"

enum content {
	NO_RECORDING,
	OWN_RECORDING,
	OTHER_RECORDING /* which kft does not read as it is */
};

void output_file_add_input(struct output_file *file, const struct source *recording)
{
	fstat(recording_fd(recording), &file->inputs[file->input_count++]);
}

static enum content content_of(const char *path)
{
	static const char *const packed[] = {".dat.gz", ".dat.xz", ".dat.zst", ".dat.bz2"};
	AUTO(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[DAT_MAGIC_SIZE + 1] = "";
	ssize_t len = read(fd, start, DAT_MAGIC_SIZE);

	/* A recorder locks its file, which is empty until the first events are saved. */
	if (memcmp(start, DAT_MAGIC, DAT_MAGIC_SIZE) == 0 ||
	    memcmp(start, STREAM_MAGIC, STREAM_MAGIC_SIZE) == 0 ||
	    (!len && str_ends(path, PART_SUFFIX) && flock(fd, LOCK_SH | LOCK_NB) < 0 &&
	     errno == EWOULDBLOCK))
		return OWN_RECORDING;
	for (size_t i = 0; len > 0 && i < ARRAY_SIZE(packed); i++)
		if (str_ends(path, packed[i]))
			return OTHER_RECORDING;
	return str_starts(start, "PERFILE2") || str_starts(start, "2ELIFREP") ? OTHER_RECORDING
									      : NO_RECORDING;
}

int output_file_check(const struct output_file *file, struct error *err)
{
	bool is_stdout = str_eq(file->path, "-");
	int flags = is_stdout ? 0 : owner_check_output(file->path, err);
	struct stat status;

	if (flags < 0 ||
	    (is_stdout ? fstat(STDOUT_FILENO, &status) : stat(file->path, &status)) < 0 ||
	    !S_ISREG(status.st_mode))
		return flags;
	for (size_t i = 0; i < file->input_count; i++) {
		if (status.st_dev != file->inputs[i].st_dev ||
		    status.st_ino != file->inputs[i].st_ino)
			continue;
		error_fill(err, EINVAL, STATUS_USAGE, "the output would overwrite the recording");
		return error_hint(err, "give the output another name; -i names the one to read");
	}
	enum content content = content_of(is_stdout ? "/proc/self/fd/1" : file->path);

	if (content == NO_RECORDING || (content == OWN_RECORDING && file->is_recording))
		return flags;
	error_fill(err, EEXIST, STATUS_FAILURE,
		   "%s is a recording, which kft does not replace with another kind of file",
		   is_stdout ? "standard output" : file->path);
	return error_hint(err, "give the output another name, or remove that file first%s",
			  file->input_count ? "; -i names the one to read" : "");
}

/* A link to a descriptor may lead to a regular file, which the shell has opened. */
bool output_file_is_direct(const struct output_file *file)
{
	const char *path = file->path;
	struct stat status;

	return str_eq(path, "-") || str_starts(path, "/dev/std") || str_starts(path, "/dev/fd/") ||
	       str_starts(path, "/proc/self/fd/") ||
	       (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

int output_file_open_direct(const struct output_file *file, struct error *err)
{
	int flags = output_file_check(file, err);

	if (flags < 0)
		return -1;
	int fd = str_eq(file->path, "-")
			 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			 : open(file->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | flags);

	return fd < 0 ? output_file_failed(file->path, errno, err) : fd;
}

/* A trace holds kernel addresses and other users' data, so only a recording's mode can share it. */
mode_t output_file_mode(const struct output_file *file, int fd)
{
	mode_t shared = file->input_count ? 0066 : 0;
	struct stat status = {.st_gid = (gid_t)-1};

	fstat(fd, &status);
	for (size_t i = 0; i < file->input_count; i++) {
		const struct stat *input = &file->inputs[i];
		mode_t everyone = input->st_mode >> 3 & input->st_mode & 06;

		shared &= !S_ISREG(input->st_mode)	   ? 0
			  : input->st_gid == status.st_gid ? input->st_mode
							   : everyone << 3 | everyone;
	}
	return 0600 | shared;
}

/* Some file systems have no modes, which is no reason to fail. */
mode_t output_file_adopt(const struct output_file *file, int fd)
{
	mode_t mask = umask(0);

	umask(mask);
	owner_give(fd);
	mode_t mode = output_file_mode(file, fd) & ~(mask & 0077);

	fchmod(fd, mode);
	return mode;
}

int output_file_hint(struct error *err)
{
	struct rlimit limit;

	switch (err->code) {
	case EFBIG:
		if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
			return error_hint(err, "'ulimit -f' limits a file to %llu bytes: raise it",
					  (unsigned long long)limit.rlim_cur);
		return error_hint(err, "write to another file system");
	case ENOSPC:
	case EDQUOT:
		return error_hint(err, "make room, or write to another disk");
	case EISDIR:
		return error_hint(err, "give the name of a file");
	case ENOENT:
	case ENOTDIR:
		return error_hint(err, "give a name in a folder that exists and can be written");
	case EACCES:
	case EPERM:
	case EROFS:
		return error_hint(err, "give a new name in a folder that can be written");
	default:
		return -1;
	}
}

int output_file_failed(const char *path, int code, struct error *err)
{
	errno = code;
	error_fill_errno(err, "cannot write %s", str_eq(path, "-") ? "the output" : path);
	return output_file_hint(err);
}
