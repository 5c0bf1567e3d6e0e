/* Whole files and directories. These return -1 or NULL and leave the cause in errno. */
#pragma once

#include <fcntl.h>

#include "base/buf.h"
#include "base/vec.h"

/* Appends everything up to the end of the file. More than `limit` bytes fails with EFBIG. */
int fd_read_all(int fd, struct buf *out, size_t limit);
int fd_write_all(int fd, const void *bytes, size_t len);

/* A file of the kernel's, as a string to free. `dir` is as for openat(). */
char *file_read(int dir, const char *path);
/* The same, without the white space at its end. */
char *file_read_value(int dir, const char *path);

/* Adds the names in a directory, less those that start with a dot, and sorts the list. */
int dir_list(int dir, const char *path, struct strings *names);
