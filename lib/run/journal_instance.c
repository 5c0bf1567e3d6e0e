/*
 * A marker is limited in size, so a line is written in pieces. Each is TAG, then '[' if it starts
 * the line or else '+', then the text, then ']' if it ends the line or else '+'.
 */
#include "run/journal_instance.h"

#include <sys/file.h>
#include <unistd.h>

#include "run/write.h"

#define TAG "journal "
#define PIECE_SIZE 900
#define MAX_BUFFER_KB 4096

static int put(int dir, const char *file, const char *text)
{
	AUTO(fd) int fd = openat(dir, file, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

/* An instance inherits the options of the top level. Some kernels lack some of them. */
static int configure(int fd)
{
	static const char *const settings[][2] = {
		/* As in plan_add_instance(), this must come before the resize. */
		{"events/enable", "0"},
		{"buffer_size_kb", "8"},
		{"trace_clock", "counter"},
		{"options/markers", "1"},
		{"options/overwrite", "0"},
		{"options/pause-on-trace", "0"},
		{"options/context-info", "0"},
		{"options/stacktrace", "0"},
		{"options/userstacktrace", "0"},
		{"options/raw", "0"},
		{"options/hex", "0"},
		{"options/bin", "0"},
		{"options/fields", "0"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (put(fd, settings[i][0], settings[i][1]) < 0 && errno != ENOENT)
			return -1;
	return 0;
}

int journal_instance_create(const struct tracefs *fs, const char *dir, struct error *err)
{
	struct error ignored;

	if (tracefs_mkdir(fs, dir, err) < 0)
		return -1;
	int fd = openat(fs->fd, dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX) == 0 && configure(fd) == 0)
		return fd;
	tracefs_error(fs, "set up", dir, err);
	fd_release(&fd);
	tracefs_rmdir(fs, dir, &ignored);
	return -1;
}

/* A write fails with EBADF if another tool has stopped every buffer, or if this one is full. */
static int put_marker(int fd, const char *text)
{
	for (bool restarted = false; put(fd, "trace_marker", text) < 0; restarted = true) {
		if (errno != EBADF)
			return -1;
		AUTO(mem) char *size = file_read(fd, "buffer_size_kb");
		long kb = size ? strtol(size, NULL, 10) : 0;
		AUTO(mem) char *larger = str_format("%ld", 2 * kb);

		errno = ENOSPC;
		if (kb <= 0 || kb >= MAX_BUFFER_KB ||
		    (restarted ? put(fd, "buffer_size_kb", larger) : put(fd, "tracing_on", "1")) <
			    0)
			return -1;
	}
	return 0;
}

int journal_instance_append(int fd, const char *line, size_t len)
{
	len -= line[len - 1] == '\n';
	for (size_t at = 0; at < len; at += PIECE_SIZE) {
		size_t size = MIN(len - at, PIECE_SIZE);
		AUTO(mem)
		char *piece = str_format(TAG "%c%.*s%c\n", at ? '+' : '[', (int)size, line + at,
					 at + size < len ? '+' : ']');

		if (put_marker(fd, piece) < 0)
			return -1;
	}
	return 0;
}

int journal_instance_read(int fd, struct buf *text)
{
	AUTO(mem) char *trace = file_read(fd, "trace");
	size_t whole = text->len;

	for (char *rest = trace, *line; (line = strsep(&rest, "\n"));) {
		const char *piece = strstr(line, TAG);
		size_t len = piece ? strlen(piece += strlen(TAG)) : 0;

		if (len < 2)
			continue;
		if (*piece == '[')
			text->len = whole;
		buf_add(text, piece + 1, len - 2);
		if (piece[len - 1] == ']') {
			buf_putc(text, '\n');
			whole = text->len;
		}
	}
	text->len = whole;
	return trace ? 0 : -1;
}
