/* Whole-file and directory I/O. On failure these return -1 or NULL, and set errno. */
#pragma once

#include <fcntl.h>

#include "base/buf.h"
#include "base/vec.h"

/* Appends everything up to the end of the file. More than `limit` bytes fails with EFBIG. */
int fd_read_all(int fd, struct buf *out, size_t limit);
int fd_write_all(int fd, const void *bytes, size_t len);
/* Closes this descriptor and all above it, as closefrom() does from glibc 2.34 on. */
void fd_close_from(int first);

/* Reads a tracefs, procfs or sysfs file into a string to free. `dir` is as for openat(). */
char *file_read(int dir, const char *path);
/* Like file_read(), but strips trailing white space. */
char *file_read_value(int dir, const char *path);
/* Appends the positive numbers that the file starts with, which white space separates. */
void file_read_ids(int dir, const char *path, struct ints *ids);

/* Appends the names in a directory, except dot files, and sorts the list. */
int dir_list(int dir, const char *path, struct strings *names);
