#include "output/record/record_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/owner.h"
#include "kernel/memory.h"
#include "output/output_file.h"

/* Recordings contain kernel addresses. */
#define RECORDING_MODE 0600

static int cannot_write(const char *path, struct error *err)
{
	return output_file_failed(path, errno, err);
}

static int open_pipe(struct record_file *file, const struct output_file *pipe, struct error *err)
{
	if ((file->fd = output_file_open_direct(pipe, err)) < 0)
		return -1;
	if (!isatty(file->fd))
		return 0;
	error_fill(err, EINVAL, STATUS_USAGE, "a recording is binary, and cannot go to a terminal");
	return error_hint(err, "pipe it into 'kft report -i -', or use 'kft ftrace'");
}

/* A running kft locks its .part file. An unlocked one was left by a crash, so preserve it. */
static int move_leftover(struct record_file *file, struct error *err)
{
	AUTO(fd) int fd = open(file->part, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		error_fill(err, EBUSY, STATUS_FAILURE, "another kft is recording to %s",
			   file->path);
		return error_hint(err, "give -o another name");
	}
	if (lstat(file->part, &status) < 0)
		return 0;
	if (S_ISREG(status.st_mode) && !status.st_size)
		return unlink(file->part) < 0 ? cannot_write(file->part, err) : 0;
	for (int number = 1;; number++) {
		AUTO(mem) char *aside = str_format("%s.%d", file->part, number);

		if (lstat(aside, &status) == 0)
			continue;
		if (rename(file->part, aside) < 0)
			return cannot_write(aside, err);
		file->note = str_format("moved the unfinished %s to %s", file->part, aside);
		return 0;
	}
}

/* A new name is durable only after its directory is synced. Some file systems cannot do that. */
static void sync_directory(const char *path)
{
	AUTO(mem) char *copy = str_dup(path);
	AUTO(fd) int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	fsync(fd);
}

int record_file_open(struct record_file *file, const char *path, struct error *err)
{
	const struct output_file named = {.path = path, .is_recording = true};
	struct stat status;

	*file = (struct record_file){.path = path, .fd = -1};
	if (output_file_is_direct(&named))
		return open_pipe(file, &named, err);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return output_file_failed(path, EISDIR, err);
	file->part = str_format("%s" PART_SUFFIX, path);
	if (move_leftover(file, err) < 0)
		return -1;
	file->fd = open(file->part, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, RECORDING_MODE);
	if (file->fd < 0)
		return cannot_write(file->part, err);
	flock(file->fd, LOCK_EX);
	owner_give(file->fd);
	sync_directory(path);
	return 0;
}

void record_file_release(struct record_file *file)
{
	fd_release(&file->fd);
	mem_release(&file->part);
	mem_release(&file->note);
}

bool record_file_is_stdout(const struct record_file *file)
{
	struct stat ours, standard;

	return fstat(file->fd, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       !S_ISCHR(ours.st_mode) && ours.st_dev == standard.st_dev &&
	       ours.st_ino == standard.st_ino;
}

int record_file_sync(const struct record_file *file)
{
	return file->part ? fdatasync(file->fd) : 0;
}

uint64_t record_file_spare_room(const struct record_file *file, uint64_t most)
{
	struct statfs disk;
	struct rlimit limit;

	if (!file->part || fstatfs(file->fd, &disk) < 0 || getrlimit(RLIMIT_FSIZE, &limit) < 0)
		return 0;
	uint64_t room = MIN((uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize, limit.rlim_cur);

	if (disk.f_type == TMPFS_MAGIC) {
		struct free_memory memory = free_memory_read("");

		room = MIN(room, MIN(memory.machine, memory.cgroup));
	}
	return MIN(room / 4, most);
}

static int move_into_place(struct record_file *file, const char *made, struct error *err)
{
	AUTO(mem) char *old = str_format("%s.old", file->path);

	if (!file->published && rename(file->path, old) < 0 && errno != ENOENT)
		return cannot_write(old, err);
	if (rename(made, file->path) < 0)
		return cannot_write(file->path, err);
	file->published = true;
	sync_directory(file->path);
	return 0;
}

int64_t record_file_publish(struct record_file *file, struct recorder *recorder, struct error *err)
{
	/* The lock on the .part file also protects this name. */
	AUTO(mem) char *made = str_format("%s.new", file->part);

	unlink(made);
	AUTO(fd) int fd = open(made, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, RECORDING_MODE);

	if (fd >= 0)
		owner_give(fd);
	int64_t size = fd < 0 ? -1 : recorder_write_dat(recorder, fd);

	if (size < 0 || fsync(fd) < 0)
		cannot_write(file->path, err);
	else if (move_into_place(file, made, err) == 0)
		return size;
	unlink(made);
	return -1;
}

void record_file_remove_part(const struct record_file *file)
{
	if (file->part)
		unlink(file->part);
}
