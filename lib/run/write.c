#include "run/write.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/procfs.h"

/* Another kft holds the lock while the kernel patches its code, which can take many seconds. */
#define LOCK_PATIENCE (60 * NS_PER_S)
#define LOCK_RETRY_US 10000
#define ERROR_MARK ": error: "

/* The kernel puts its reason for refusing a filter into the file. */
static void add_filter_reason(const struct tracefs *fs, const char *path, struct error *err)
{
	AUTO(mem) char *text = file_read_value(fs->fd, path);
	const char *reason = text ? strstr(text, "parse_error: ") : NULL;

	if (reason)
		error_add_hint(err, "the kernel refused the filter: %s", strchr(reason, ' ') + 1);
}

/* An entry of error_log is "[TIME] SOURCE: error: REASON", then the command and a caret. */
static void add_event_reason(const struct tracefs *fs, const char *line, struct error *err)
{
	AUTO(mem) char *log = file_read(fs->fd, "error_log");
	AUTO(mem) char *start = str_ndup(line, strcspn(line, " "));
	const char *reason = NULL;

	for (const char *at = log; at && (at = strstr(at, ERROR_MARK));)
		reason = at += strlen(ERROR_MARK);
	if (reason && strstr(reason, start))
		error_add_hint(err, "the kernel says: %.*s", (int)strcspn(reason, "\n"), reason);
	error_add_hint(err, "the line was: %s", line);
}

/* A list of functions takes a word at a time, and one that it refuses need not cost the rest. */
static int write_words(int fd, const char *line)
{
	int failure = 0;

	for (size_t len; *line; line += len) {
		len = strcspn(line, " \n") + 1;
		if (len > 1 && fd_write_all(fd, line, len) < 0)
			failure = errno;
	}
	errno = failure;
	return failure ? -1 : 0;
}

static int write_line(int fd, const char *path, const char *value)
{
	int len = (int)strlen(value);

	/* Older kernels never accept a newline that follows a space in a list of ids. */
	while (len && value[len - 1] == ' ' && str_ends(path, "_pid"))
		len--;
	AUTO(mem) char *line = str_format("%.*s\n", len, value);

	/* Opening a list empties it, and a list of ids with none in it would then match no task. */
	if (!*value)
		return 0;
	if (str_starts(basename(path), "set_") && !str_ends(path, "_pid"))
		return write_words(fd, line);
	return fd_write_all(fd, line, strlen(line));
}

int tracefs_write(const struct tracefs *fs, const char *path, const char *value, bool append,
		  struct error *err)
{
	/* Truncating this file would delete every tool's probes. */
	bool is_event = str_eq(path, "dynamic_events");
	int fd = openat(fs->fd, path,
			O_WRONLY | O_CLOEXEC | (append || is_event ? O_APPEND : O_TRUNC));
	int result = fd < 0 ? -1 : write_line(fd, path, value);

	if (result < 0)
		tracefs_error(fs, "write", path, err);
	/* Lists of functions take effect only now. */
	if (fd >= 0 && close(fd) < 0 && result == 0)
		result = tracefs_error(fs, "write", path, err);
	if (result < 0 && is_event)
		add_event_reason(fs, value, err);
	if (result < 0 && str_ends(path, "/filter"))
		add_filter_reason(fs, path, err);
	if (result < 0 && err->code == ENOMEM && str_ends(path, "buffer_size_kb"))
		return error_hint(err, "ask for smaller buffers with -m");
	return result;
}

int tracefs_mkdir(const struct tracefs *fs, const char *path, struct error *err)
{
	return mkdirat(fs->fd, path, 0777) == 0 ? 0 : tracefs_error(fs, "make", path, err);
}

int tracefs_rmdir(const struct tracefs *fs, const char *path, struct error *err)
{
	bool is_gone = unlinkat(fs->fd, path, AT_REMOVEDIR) == 0 || errno == ENOENT;

	return is_gone ? 0 : tracefs_error(fs, "remove", path, err);
}

static int still_locked(const struct tracefs *fs, int holder, struct error *err)
{
	char comm[COMM_SIZE];

	error_fill(err, EWOULDBLOCK, STATUS_FAILURE,
		   "cannot lock %s: it has been held for a minute", fs->path);
	if (procfs_comm(holder, comm) < 0)
		return error_hint(err,
				  "the holder cannot be seen from here: run 'lslocks' on the host");
	return error_hint(err, "%s (pid %d) holds it: let that go on, or end it", comm, holder);
}

/* The patience is for each holder, so a long queue of runs is no failure. */
static int await_lock(const struct tracefs *fs, int fd, struct error *err)
{
	uint64_t deadline = 0;

	for (int holder = -1; flock(fd, LOCK_EX | LOCK_NB) < 0; usleep(LOCK_RETRY_US)) {
		if (errno != EWOULDBLOCK)
			return error_errno(err, "cannot lock %s", fs->path);
		if (monotonic_ns() < deadline)
			continue;
		int previous = holder;

		if ((holder = procfs_lock_holder(fd)) == previous)
			return still_locked(fs, holder, err);
		deadline = monotonic_ns() + LOCK_PATIENCE;
	}
	return 0;
}

int tracefs_lock(const struct tracefs *fs, struct error *err)
{
	int fd = openat(fs->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return tracefs_error(fs, "open", "", err);
	if (await_lock(fs, fd, err) < 0)
		fd_release(&fd);
	return fd;
}
