/*
 * Preloaded into kft, it spoils one change to tracefs: the one that FAULT_AT numbers, from 1. That
 * change fails or, with FAULT_SIGNAL set, kft gets that signal just after it. It then makes the
 * file `fault`, which gets a line for each later change.
 *
 * It also watches reads of the buffers of traced events. Each one that finds nothing adds a line to
 * the file `empty-reads`. With FAULT_EMPTY=N, the first N reads find nothing, whatever is there.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t victim;
static long countdown;
static int log_fd = -1;
static int signal_number;
static long empty_reads;

__attribute__((constructor)) static void arm(void)
{
	victim = getpid();
	countdown = strtol(getenv("FAULT_AT") ?: "0", NULL, 10);
	signal_number = (int)strtol(getenv("FAULT_SIGNAL") ?: "0", NULL, 10);
	empty_reads = strtol(getenv("FAULT_EMPTY") ?: "0", NULL, 10);
	unsetenv("LD_PRELOAD");
}

static long change(const struct statfs *target, long call, int fd, const void *what, size_t how)
{
	bool is_change = getpid() == victim && target->f_type == TRACEFS_MAGIC;
	bool is_due = is_change && --countdown == 0;

	if (is_due)
		log_fd = open("fault", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	else if (is_change && log_fd >= 0)
		syscall(SYS_write, log_fd, "change\n", strlen("change\n"));
	if (is_due && !signal_number) {
		errno = ENOMEM;
		return -1;
	}
	long result = syscall(call, fd, what, how);

	if (is_due)
		kill(victim, signal_number);
	return result;
}

static int change_directory(long call, int fd, const char *path, size_t how)
{
	struct statfs parent = {0};

	fstatfs(fd, &parent);
	return (int)change(&parent, call, fd, path, how);
}

static bool is_event_buffer(int fd)
{
	char link[32], path[256] = {0};

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/trace_pipe_raw") &&
	       !strstr(path, "-tasks/");
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t read(int fd, void *bytes, size_t len)
{
	if (len != (size_t)getpagesize() || !is_event_buffer(fd))
		return syscall(SYS_read, fd, bytes, len);
	long got = empty_reads-- > 0 ? 0 : syscall(SYS_read, fd, bytes, len);

	if (got > 0)
		return got;
	int log = open("empty-reads", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);

	syscall(SYS_write, log, "empty\n", strlen("empty\n"));
	close(log);
	errno = EAGAIN;
	return -1;
}

ssize_t write(int fd, const void *bytes, size_t len)
{
	struct statfs target = {0};

	fstatfs(fd, &target);
	return change(&target, SYS_write, fd, bytes, len);
}

int mkdirat(int fd, const char *path, mode_t mode)
{
	return change_directory(SYS_mkdirat, fd, path, mode);
}

int unlinkat(int fd, const char *path, int flags)
{
	return change_directory(SYS_unlinkat, fd, path, (size_t)flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
