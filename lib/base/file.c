#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The largest is /proc/kallsyms, at some tens of megabytes with many modules. */
#define KERNEL_FILE_LIMIT ((size_t)512 << 20)

int fd_read_all(int fd, struct buf *out, size_t limit)
{
	for (size_t start = out->len; out->len - start <= limit;) {
		char *end = buf_reserve(out, 4096);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, end, out->cap - out->len - 1));

		if (got <= 0)
			return (int)got;
		out->len += (size_t)got;
	}
	errno = EFBIG;
	return -1;
}

int fd_write_all(int fd, const void *bytes, size_t len)
{
	for (const char *at = bytes, *end = at + len; at < end;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, at, (size_t)(end - at)));

		if (put == 0)
			errno = EIO;
		if (put <= 0)
			return -1;
		at += put;
	}
	return 0;
}

void fd_close_from(int first)
{
	AUTO(strings) struct strings names = {0};

	/* Linux before 5.9 lacks the call, and a container's seccomp filter may refuse it. */
	if (syscall(__NR_close_range, first, ~0U, 0) == 0)
		return;
	dir_list(AT_FDCWD, "/proc/self/fd", &names);
	vec_each(name, &names) {
		int fd = (int)strtol(*name, NULL, 10);

		if (fd >= first)
			close(fd);
	}
}

char *file_read(int dir, const char *path)
{
	AUTO(fd) int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	AUTO(buf) struct buf text = {0};

	if (fd < 0 || fd_read_all(fd, &text, KERNEL_FILE_LIMIT) < 0)
		return NULL;
	return buf_detach(&text);
}

char *file_read_value(int dir, const char *path)
{
	char *text = file_read(dir, path);

	for (size_t len = text ? strlen(text) : 0; len && isspace((unsigned char)text[len - 1]);)
		text[--len] = '\0';
	return text;
}

void file_read_ids(int dir, const char *path, struct ints *ids)
{
	AUTO(mem) char *list = file_read(dir, path);
	int id;

	for (char *at = list; at && (id = (int)strtol(at, &at, 10)) > 0;)
		vec_push(ids, id);
}

int dir_list(int dir, const char *path, struct strings *names)
{
	struct dirent **entries;
	int count = scandirat(dir, path, &entries, NULL, NULL);

	if (count < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			strings_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	strings_sort_unique(names);
	return 0;
}
