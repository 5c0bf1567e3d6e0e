#include "output/export/staging.h"

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/owner.h"
#include "output/export/ctf_streams.h"

#define HIDDEN_NAME ".kft-convert-XXXXXX"

int staging_failed(const struct staging *staging, int code, struct error *err)
{
	return output_file_failed(staging->request.file.path, code, err);
}

static int refuse(const struct staging *staging, const char *why, const char *advice,
		  struct error *err)
{
	error_fill(err, EEXIST, STATUS_FAILURE, "%s %s", staging->request.file.path, why);
	return error_hint(err, "%s", advice);
}

static int refuse_existing(const struct staging *staging, struct error *err)
{
	return refuse(staging, "exists", "give -f to replace it, or another name", err);
}

static int check_file(const struct staging *staging, const struct stat *status, struct error *err)
{
	if (S_ISDIR(status->st_mode))
		return refuse(staging, "is a folder", "give the name of a file", err);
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

	if (!staging->request.is_folder && output_file_check(&staging->request.file, err) < 0)
		return -1;
	if (lstat(staging->final, &status) < 0)
		return errno == ENOENT ? 0 : staging_failed(staging, errno, err);
	return staging->request.is_folder ? check_folder(staging, old, err)
					  : check_file(staging, &status, err);
}

static int open_direct(struct staging *staging, struct error *err)
{
	const struct staging_request *request = &staging->request;

	if (request->is_folder || request->file.is_recording) {
		error_fill(err, EINVAL, STATUS_USAGE, "%s cannot go to a pipe or a device",
			   request->is_folder ? "CTF is a folder, so it"
					      : "a trace.dat is not written in order, so it");
		return error_hint(err, "give it a name");
	}
	if ((staging->fd = output_file_open_direct(&request->file, err)) < 0)
		return -1;
	if (!request->is_binary || !isatty(staging->fd))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "this format is binary, and cannot go to a terminal");
	return error_hint(err, "give the name of a file");
}

int staging_open(struct staging *staging, const struct staging_request *request, struct error *err)
{
	AUTO(strings) struct strings old = {0};

	*staging = (struct staging){.request = *request, .fd = -1};
	if (output_file_is_direct(&request->file))
		return open_direct(staging, err);
	if (request->is_folder && owner_check_output(request->file.path, err) < 0)
		return -1;
	staging->final = realpath(request->file.path, NULL);
	staging->is_inside = request->is_folder && staging->final;
	staging->final = staging->final ?: str_dup(request->file.path);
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

static int commit_folder(const struct staging *staging, const struct strings *old)
{
	AUTO(strings) struct strings new = {0};
	mode_t mode = 0600;

	if (dir_list(staging->fd, ".", &new) < 0)
		return -1;
	vec_each(name, &new) {
		AUTO(fd) int fd = openat(staging->fd, *name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

		mode = output_file_adopt(&staging->request.file, fd);
	}
	if (!staging->is_inside)
		owner_give(staging->fd);
	fchmod(staging->fd, mode | (mode & 0444) >> 2);
	return staging->is_inside ? move_inside(staging, old, &new)
				  : rename(staging->hidden, staging->final);
}

static int commit_file(struct staging *staging)
{
	int fd = staging->fd;

	output_file_adopt(&staging->request.file, fd);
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
