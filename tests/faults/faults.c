/*
 * Preloaded into kft, it spoils one change to tracefs: the one that FAULT_AT numbers, from 1. That
 * change fails or, with FAULT_KILLS set, kft is killed just after it. It then makes the file
 * `fault`.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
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

static long change(const struct statfs *target, long call, int fd, const void *what, size_t how)
{
	bool is_due = getpid() == victim && target->f_type == TRACEFS_MAGIC && --countdown == 0;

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

static int change_directory(long call, const char *path, size_t how)
{
	struct statfs parent = {0};

	statfs(dirname(strdupa(path)), &parent);
	return (int)change(&parent, call, AT_FDCWD, path, how);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t write(int fd, const void *bytes, size_t len)
{
	struct statfs target = {0};

	fstatfs(fd, &target);
	return change(&target, SYS_write, fd, bytes, len);
}

int mkdir(const char *path, mode_t mode)
{
	return change_directory(SYS_mkdirat, path, mode);
}

int rmdir(const char *path)
{
	return change_directory(SYS_unlinkat, path, AT_REMOVEDIR);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
