/*
 * The tracefs mount. Nothing in lib/kernel writes to it, and kft never mounts it. Of libtracefs,
 * only the calls that take the directory are safe: the others mount tracefs when they find none.
 */
#pragma once

#include "base/error.h"
#include "base/file.h"

struct tracefs {
	char *path;
	int fd; /* the directory, for openat(), file_read() and dir_list() */
};

#define TRACEFS_INIT ((struct tracefs){.fd = -1})

/* Opens the mount at `dir`, or looks for one if that is NULL. Reading is all that it needs. */
int tracefs_open(struct tracefs *fs, const char *dir, struct error *err);
void tracefs_release(struct tracefs *fs);

bool tracefs_has(const struct tracefs *fs, const char *path);
/* The file's text less trailing white space, to free. An error names the likely cause. */
char *tracefs_read(const struct tracefs *fs, const char *path, struct error *err);
/* Turns the errno of a failed access to `path` into its cause and the next step. Gives -1. */
int tracefs_error(const struct tracefs *fs, const char *verb, const char *path, struct error *err);

/* Fails with the cause unless this process may change tracefs. */
int tracefs_check_writable(const struct tracefs *fs, struct error *err);
/* Fails with the cause unless the kernel can trace functions now. */
int tracefs_check_functions(const struct tracefs *fs, struct error *err);
