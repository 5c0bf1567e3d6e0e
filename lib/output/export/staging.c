#include "output/export/staging.h"

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/owner.h"
#include "output/export/ctf_streams.h"
#include "source/dat/layout.h"
#include "source/stream/frame.h"

#define HIDDEN_NAME ".kft-convert-XXXXXX"

int staging_failed(const struct staging *staging, int code, struct error *err)
{
	const char *path = staging->request.path;

	errno = code;
	error_fill_errno(err, "cannot write %s", str_eq(path, "-") ? "the output" : path);
	if (code == ENOSPC || code == EDQUOT || code == EFBIG)
		return error_hint(
			err, "make room, write to another disk, or export less with --time or -e");
	return error_hint(err, "give a name in a folder that exists and can be written");
}

static int refuse(const struct staging *staging, const char *why, const char *advice,
		  struct error *err)
{
	error_fill(err, EEXIST, STATUS_FAILURE, "%s %s", staging->request.path, why);
	return error_hint(err, "%s", advice);
}

static int refuse_existing(const struct staging *staging, struct error *err)
{
	return refuse(staging, "exists", "give -f to replace it, or another name", err);
}

static bool is_recording(const char *path)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[DAT_MAGIC_SIZE];

	return fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start) &&
	       (memcmp(start, DAT_MAGIC, DAT_MAGIC_SIZE) == 0 ||
		memcmp(start, STREAM_MAGIC, STREAM_MAGIC_SIZE) == 0);
}

static bool is_input(const struct staging *staging, const struct stat *status)
{
	const struct stat *input = &staging->request.input;

	return S_ISREG(status->st_mode) && status->st_dev == input->st_dev &&
	       status->st_ino == input->st_ino;
}

static int refuse_input(struct error *err)
{
	error_fill(err, EINVAL, STATUS_USAGE, "the output would overwrite the recording");
	return error_hint(err, "give the output another name; -i names the one to read");
}

static int check_file(const struct staging *staging, const struct stat *status, struct error *err)
{
	if (S_ISDIR(status->st_mode))
		return refuse(staging, "is a folder", "give the name of a file", err);
	if (is_input(staging, status))
		return refuse_input(err);
	if (!staging->request.is_recording && is_recording(staging->final))
		return refuse(staging,
			      "is a recording, which even -f does not replace with an export",
			      "give the output another name; -i names the one to read", err);
	return staging->request.force ? 0 : refuse_existing(staging, err);
}

/* Lists the files of the export that is there. Hidden files are no reader's concern, and stay. */
static int check_folder(const struct staging *staging, struct strings *old, struct error *err)
{
	AUTO(fd) int folder = open(staging->final, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0 && errno == ENOTDIR)
		return refuse(staging, "is not a folder",
			      "CTF is a folder of files: give another name", err);
	if (folder < 0 || dir_list(folder, ".", old) < 0)
		return staging_failed(staging, errno, err);
	vec_each(name, old) {
		if (ctf_owns(folder, *name))
			continue;
		AUTO(mem)
		char *why =
			str_format("exists, and has '%s', which is no part of a CTF export", *name);

		return refuse(staging, why,
			      "give a new or empty folder; even -f replaces only an export", err);
	}
	return !old->len || staging->request.force ? 0 : refuse_existing(staging, err);
}

static int check(const struct staging *staging, struct strings *old, struct error *err)
{
	struct stat status;

	if (lstat(staging->final, &status) < 0)
		return errno == ENOENT ? 0 : staging_failed(staging, errno, err);
	return staging->request.is_folder ? check_folder(staging, old, err)
					  : check_file(staging, &status, err);
}

static int open_direct(struct staging *staging, int flags, struct error *err)
{
	const struct staging_request *request = &staging->request;
	struct stat status;

	if (request->is_folder || request->is_recording) {
		error_fill(err, EINVAL, STATUS_USAGE, "%s cannot go to a pipe or a device",
			   request->is_folder ? "CTF is a folder, so it"
					      : "a trace.dat is not written in order, so it");
		return error_hint(err, "give it a name");
	}
	staging->fd =
		str_eq(request->path, "-")
			? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			: open(request->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | flags);
	if (staging->fd < 0 || fstat(staging->fd, &status) < 0)
		return staging_failed(staging, errno, err);
	if (is_input(staging, &status))
		return refuse_input(err);
	if (!request->is_binary || !isatty(staging->fd))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "this format is binary, and cannot go to a terminal");
	return error_hint(err, "give the name of a file");
}

/* /dev/stdout is a link, which may lead to a regular file. */
static bool is_direct(const char *path)
{
	struct stat status;

	return str_eq(path, "-") || str_starts(path, "/dev/std") || str_starts(path, "/dev/fd/") ||
	       (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A recording is private because it holds the kernel's addresses, and so does its export. */
static mode_t mode_for(const struct staging_request *request)
{
	mode_t mask = umask(0), mode = 0600;

	umask(mask);
	if (S_ISREG(request->input.st_mode))
		mode |= request->input.st_mode & 0044 & ~mask;
	return mode;
}

int staging_open(struct staging *staging, const struct staging_request *request, struct error *err)
{
	AUTO(strings) struct strings old = {0};

	*staging = (struct staging){.request = *request, .fd = -1, .mode = mode_for(request)};
	int flags = owner_check_output(request->path, err);

	if (flags < 0)
		return -1;
	if (is_direct(request->path))
		return open_direct(staging, flags, err);
	staging->final = realpath(request->path, NULL);
	staging->is_inside = request->is_folder && staging->final;
	staging->final = staging->final ?: str_dup(request->path);
	if (check(staging, &old, err) < 0)
		return -1;
	AUTO(mem) char *copy = str_dup(staging->final);
	char *hidden = str_format("%s/" HIDDEN_NAME, staging->is_inside ? copy : dirname(copy));

	if (request->is_folder ? !mkdtemp(hidden)
			       : (staging->fd = mkostemp(hidden, O_CLOEXEC)) < 0) {
		staging_failed(staging, errno, err);
		free(hidden);
		return -1;
	}
	staging->hidden = hidden;
	if (request->is_folder)
		staging->fd = open(hidden, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return staging->fd < 0 ? staging_failed(staging, errno, err) : 0;
}

int staging_scratch(const struct staging *staging, struct error *err)
{
	AUTO(mem) char *path = str_format("%s.XXXXXX", staging->hidden);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return staging_failed(staging, errno, err);
	unlink(path);
	return fd;
}

/* A folder is a trace only while it has its metadata, so that goes first and comes last. */
static int move_inside(const struct staging *staging, const struct strings *old,
		       const struct strings *new)
{
	AUTO(fd) int folder = open(staging->final, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -1;
	vec_each(name, old)
		if (unlinkat(folder, *name, 0) < 0)
			return -1;
	for (size_t i = new->len; i--;)
		if (renameat(staging->fd, new->at[i], folder, new->at[i]) < 0)
			return -1;
	return rmdir(staging->hidden);
}

/* Some file systems have no modes, which is no reason to fail. */
static int commit_folder(const struct staging *staging, const struct strings *old)
{
	AUTO(strings) struct strings new = {0};

	if (dir_list(staging->fd, ".", &new) < 0)
		return -1;
	vec_each(name, &new) {
		AUTO(fd) int fd = openat(staging->fd, *name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

		fchmod(fd, staging->mode);
		owner_give(fd);
	}
	if (!staging->is_inside)
		owner_give(staging->fd);
	fchmod(staging->fd, staging->mode | (staging->mode & 0444) >> 2);
	return staging->is_inside ? move_inside(staging, old, &new)
				  : rename(staging->hidden, staging->final);
}

static int commit_file(struct staging *staging)
{
	int fd = staging->fd;

	fchmod(fd, staging->mode);
	owner_give(fd);
	staging->fd = -1;
	return close(fd) < 0 ? -1 : rename(staging->hidden, staging->final);
}

int staging_commit(struct staging *staging, struct error *err)
{
	AUTO(strings) struct strings old = {0};

	if (!staging->hidden)
		return 0;
	/* Something may have taken the name meanwhile. */
	if (check(staging, &old, err) < 0)
		return -1;
	if ((staging->request.is_folder ? commit_folder(staging, &old) : commit_file(staging)) < 0)
		return staging_failed(staging, errno, err);
	mem_release(&staging->hidden);
	return 0;
}

/* readdir() allocates, so this reads the entries itself. */
static void empty_folder(int folder)
{
	_Alignas(struct dirent64) char entries[4096];

	lseek(folder, 0, SEEK_SET);
	for (ssize_t len; (len = getdents64(folder, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

			unlinkat(folder, entry->d_name, 0);
			at += entry->d_reclen;
		}
	}
}

void staging_discard(const struct staging *staging)
{
	if (!staging->hidden)
		return;
	if (staging->request.is_folder)
		empty_folder(staging->fd);
	unlinkat(AT_FDCWD, staging->hidden, staging->request.is_folder ? AT_REMOVEDIR : 0);
}

void staging_release(struct staging *staging)
{
	staging_discard(staging);
	fd_release(&staging->fd);
	mem_release(&staging->hidden);
	mem_release(&staging->final);
}
