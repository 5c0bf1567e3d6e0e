/*
 * The tracefs mount. Nothing in lib/kernel writes to it, and kft never mounts it. libtracefs mounts
 * tracefs when it finds none, so each call to it must take `path`.
 */
#pragma once

#include "base/error.h"
#include "base/file.h"

struct tracefs {
	char *path;
	int fd; /* the directory, for openat(), file_read() and dir_list() */
};

#define TRACEFS_INIT ((struct tracefs){.fd = -1})

/* Opens the mount at `dir`, or looks for one if that is NULL. Read access is enough. */
int tracefs_open(struct tracefs *fs, const char *dir, struct error *err);
/* Returns a `dir` for tracefs_open() with which it cannot trigger debugfs's automount. */
const char *tracefs_without_automount(const char *dir);
void tracefs_release(struct tracefs *fs);

/* Adds the names in a list from libtracefs, which may be NULL, frees it and sorts `names`. */
void tracefs_take_list(struct strings *names, char **list);

bool tracefs_has(const struct tracefs *fs, const char *path);
/* The file's text without trailing white space. The caller frees it. */
char *tracefs_read(const struct tracefs *fs, const char *path, struct error *err);
/* Fills in `err` from the errno of a failed access to `path`, with a hint. Returns -1. */
int tracefs_error(const struct tracefs *fs, const char *verb, const char *path, struct error *err);

/* Fails with the cause unless this process may change tracefs. */
int tracefs_check_writable(const struct tracefs *fs, struct error *err);
/* Fails with the cause unless the kernel can trace functions now. */
int tracefs_check_functions(const struct tracefs *fs, struct error *err);
