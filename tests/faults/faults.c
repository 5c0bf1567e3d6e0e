/*
 * Preloaded into kft, it spoils one change to tracefs: the one that FAULT_AT numbers, from 1. That
 * change fails or, with FAULT_KILLS set, kft is killed just after it. It then makes the file
 * `fault`.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t victim;
static long countdown;
static bool kills;

__attribute__((constructor)) static void arm(void)
{
	victim = getpid();
	countdown = strtol(getenv("FAULT_AT") ?: "0", NULL, 10);
	kills = getenv("FAULT_KILLS");
	unsetenv("LD_PRELOAD");
}

static long change(long call, int fd, const void *what, size_t how)
{
	struct statfs about;
	bool is_due = getpid() == victim && fstatfs(fd, &about) == 0 &&
		      about.f_type == TRACEFS_MAGIC && --countdown == 0;

	if (is_due)
		close(creat("fault", 0644));
	if (is_due && !kills) {
		errno = ENOMEM;
		return -1;
	}
	long result = syscall(call, fd, what, how);

	if (is_due)
		raise(SIGKILL);
	return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t write(int fd, const void *bytes, size_t len)
{
	return change(SYS_write, fd, bytes, len);
}

int mkdirat(int folder, const char *path, mode_t mode)
{
	return (int)change(SYS_mkdirat, folder, path, mode);
}

int unlinkat(int folder, const char *path, int flags)
{
	return (int)change(SYS_unlinkat, folder, path, (size_t)flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
