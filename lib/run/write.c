#include "run/write.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another kft holds the lock while the kernel patches its code, which can take many seconds. */
#define LOCK_PATIENCE (60 * NS_PER_S)
#define LOCK_RETRY_US 10000

/* The kernel puts its reason for refusing a filter into the file. */
static void add_filter_reason(const struct tracefs *fs, const char *path, struct error *err)
{
	AUTO(mem) char *text = file_read_value(fs->fd, path);
	const char *reason = text ? strstr(text, "parse_error: ") : NULL;

	if (reason)
		error_add_hint(err, "the kernel refused the filter: %s", strchr(reason, ' ') + 1);
}

/* An entry of the log is "[TIME] SOURCE: error: REASON", then the command and a caret. */
static void add_logged_reason(const struct tracefs *fs, const char *line, struct error *err)
{
	AUTO(mem) char *log = file_read_value(fs->fd, "error_log");
	AUTO(mem) char *start = str_ndup(line, strcspn(line, " "));
	const char *last = NULL;

	for (const char *at = log; at && (at = strstr(at, ": error: ")); at++)
		last = at + strlen(": error: ");
	if (last && strstr(last, start))
		error_add_hint(err, "the kernel says: %.*s", (int)strcspn(last, "\n"), last);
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
	AUTO(mem) char *line = str_format("%s\n", value);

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
	int fd = openat(fs->fd, path, O_WRONLY | O_CLOEXEC | (append ? O_APPEND : O_TRUNC));
	int result = fd < 0 ? -1 : write_line(fd, path, value);

	if (result < 0)
		tracefs_error(fs, "write", path, err);
	/* Lists of functions take effect only now. */
	if (fd >= 0 && close(fd) < 0 && result == 0)
		result = tracefs_error(fs, "write", path, err);
	if (result < 0 && str_ends(path, "/filter"))
		add_filter_reason(fs, path, err);
	if (result < 0 && str_eq(path, "dynamic_events"))
		add_logged_reason(fs, value, err);
	else if (result < 0 && err->code == ENOMEM)
		return error_hint(err, "ask for smaller buffers with -m");
	return result;
}

int tracefs_mkdir(const struct tracefs *fs, const char *path, struct error *err)
{
	return mkdirat(fs->fd, path, 0700) < 0 ? tracefs_error(fs, "make", path, err) : 0;
}

int tracefs_rmdir(const struct tracefs *fs, const char *path, struct error *err)
{
	if (unlinkat(fs->fd, path, AT_REMOVEDIR) == 0 || errno == ENOENT)
		return 0;
	return tracefs_error(fs, "remove", path, err);
}

int tracefs_lock(const struct tracefs *fs, struct error *err)
{
	int fd = openat(fs->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	uint64_t deadline = monotonic_ns() + LOCK_PATIENCE;

	if (fd < 0)
		return tracefs_error(fs, "open", "", err);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || monotonic_ns() > deadline) {
			error_fill_errno(err, "cannot lock %s", fs->path);
			close(fd);
			return error_hint(err,
					  "another kft may be stopped: 'lslocks' names the holder");
		}
		usleep(LOCK_RETRY_US);
	}
	return fd;
}
