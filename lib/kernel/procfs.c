#include "kernel/procfs.h"

#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"

/* PROC_PID_INIT_INO, which is part of the kernel's ABI. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

bool procfs_ids_are_global(void)
{
	struct stat file_stat;

	return stat("/proc/self/ns/pid", &file_stat) < 0 || file_stat.st_ino == FIRST_PID_NAMESPACE;
}

bool procfs_in_container(void)
{
	struct stat own, machine;

	return !procfs_ids_are_global() || stat("/run", &own) < 0 ||
	       stat("/proc/1/root/run", &machine) < 0 || own.st_dev != machine.st_dev ||
	       own.st_ino != machine.st_ino;
}

/* What follows "\nKEY:\t" in a status file. The kernel escapes newlines in a task's name. */
static const char *status_value(const char *status, const char *key)
{
	AUTO(mem) char *line = str_format("\n%s:\t", key);
	const char *at = status ? strstr(status, line) : NULL;

	return at ? at + strlen(line) : "";
}

bool procfs_is_ours(void)
{
	AUTO(mem) char *status = file_read(AT_FDCWD, "/proc/self/status");
	const char *ids = status_value(status, "NSpid");

	/* NSpid has one id for each namespace, from this /proc's down to kft's. */
	return status && ids[strcspn(ids, "\t\n")] != '\t';
}

char *procfs_own_command(void)
{
	AUTO(fd) int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	AUTO(buf) struct buf words = {0};
	struct buf line = {0};

	fd_read_all(fd, &words, SIZE_MAX);
	for (size_t at = 0; at < words.len; at += strlen(words.data + at) + 1) {
		buf_fill(&line, ' ', at > 0);
		escape_shell(&line, buf_str(&words) + at);
	}
	return buf_detach(&line);
}

static void list_ids(const char *dir, struct ints *ids)
{
	AUTO(strings) struct strings names = {0};

	dir_list(AT_FDCWD, dir, &names);
	vec_each(name, &names) {
		int id = (int)strtol(*name, NULL, 10);

		if (id > 0)
			vec_push(ids, id);
	}
}

uint64_t procfs_thread_count(void)
{
	AUTO(mem) char *load = file_read(AT_FDCWD, "/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;

	return slash ? strtoull(slash + 1, NULL, 10) : 0;
}

void procfs_processes(struct ints *pids)
{
	list_ids("/proc", pids);
}

void procfs_threads(int pid, struct ints *tids)
{
	AUTO(mem) char *dir = str_format("/proc/%d/task", pid);

	list_ids(dir, tids);
}

void procfs_children(int pid, struct ints *pids)
{
	AUTO(ints) struct ints tids = {0};

	procfs_threads(pid, &tids);
	vec_each(tid, &tids) {
		AUTO(mem) char *path = str_format("/proc/%d/task/%d/children", pid, *tid);

		file_read_ids(AT_FDCWD, path, pids);
	}
}

int procfs_process_of(int tid)
{
	AUTO(mem) char *path = str_format("/proc/%d/status", tid);
	AUTO(mem) char *status = file_read(AT_FDCWD, path);
	int pid = (int)strtol(status_value(status, "Tgid"), NULL, 10);

	return pid > 0 ? pid : -1;
}

char *procfs_cgroup(int tid)
{
	AUTO(mem) char *path = str_format("/proc/%d/cgroup", tid);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);
	AUTO(mem) char *lines = str_format("\n%s", text ?: "");
	const char *line = strstr(lines, "\n0::");

	return line ? str_ndup(line + strlen("\n0::"), strcspn(line + strlen("\n0::"), "\n"))
		    : NULL;
}

int procfs_inner_id(int tid)
{
	AUTO(mem) char *path = str_format("/proc/%d/status", tid);
	AUTO(mem) char *status = file_read(AT_FDCWD, path);
	const char *ids = status_value(status, "NSpid");
	const char *last = memrchr(ids, '\t', strcspn(ids, "\n"));

	return last ? (int)strtol(last, NULL, 10) : 0;
}

int procfs_comm(int tid, char comm[COMM_SIZE])
{
	AUTO(mem) char *path = str_format("/proc/%d/comm", tid);
	AUTO(mem) char *text = file_read(AT_FDCWD, path);

	if (!text || !*text)
		return -1;
	text[strlen(text) - 1] = '\0';
	/* /proc appends a kworker's last workqueue, which events do not show. */
	if (str_starts(text, "kworker/") && !str_starts(text, "kworker/R-"))
		text[strcspn(text, "-+")] = '\0';
	memset(comm, 0, COMM_SIZE);
	memcpy(comm, text, strnlen(text, COMM_SIZE - 1));
	return 0;
}

bool procfs_has_open(int pid, fd_matcher *matches, const void *context)
{
	AUTO(mem) char *dir = str_format("/proc/%d/fd", pid);
	AUTO(strings) struct strings fds = {0};

	dir_list(AT_FDCWD, dir, &fds);
	vec_each(fd, &fds) {
		AUTO(mem) char *link = str_format("%s/%s", dir, *fd);
		char target[PATH_MAX] = "";

		if (readlink(link, target, PATH_MAX - 1) > 0 && matches(link, target, context))
			return true;
	}
	return false;
}

/* A holder's line is "1: FLOCK  ADVISORY  WRITE PID MAJOR:MINOR:INODE 0 EOF". Waiters follow it. */
int procfs_lock_holder(int fd)
{
	AUTO(mem) char *locks = file_read(AT_FDCWD, "/proc/locks");
	struct stat file;

	if (!locks || fstat(fd, &file) < 0)
		return 0;
	AUTO(mem)
	char *id = str_format(" %02x:%02x:%llu ", major(file.st_dev), minor(file.st_dev),
			      (unsigned long long)file.st_ino);
	char *found = strstr(locks, id);

	if (!found)
		return 0;
	*found = '\0';
	return (int)strtol(strrchr(locks, ' '), NULL, 10);
}

int procfs_open(int tid)
{
	AUTO(mem) char *dir = str_format("/proc/%d", tid);

	return open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool procfs_is_alive(int handle, bool whole_process)
{
	AUTO(mem) char *status = file_read(handle, "status");
	char state = *status_value(status, "State");

	if (state && state != 'Z' && state != 'X')
		return true;
	/* An exited main thread stays a zombie while the other threads run. */
	return whole_process && strtol(status_value(status, "Threads"), NULL, 10) > 1;
}
