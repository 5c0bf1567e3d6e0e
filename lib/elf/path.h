/*
 * Resolves paths that lead into another process's view of the file system. realpath() cannot: it
 * reads /proc/PID/root as "/", and so arrives at the host's file of the same name.
 */
#pragma once

#include "base/base.h"

/*
 * Returns an absolute path to the file, for the caller to free, or NULL with errno set. It is the
 * canonical path if kft can reach the file by that, and otherwise starts with /proc/PID. After
 * /proc/PID/root, absolute symbolic links and ".." stay inside that root.
 */
char *path_resolve(const char *name);

/* The length of the "/proc/PID/root" that a resolved path starts with, or 0. `pid` may be NULL. */
int path_root_length(const char *path, int *pid);

/*
 * Returns the path of the file that process `pid` knows as `name`, for the caller to free, if that
 * is not the file `own` that kft finds by that name. Otherwise returns NULL. `own` may be NULL.
 */
char *path_in_process(int pid, const char *name, const char *own);
/* Like path_resolve() in the directory `root`, but a name without a slash is tried on PATH first.
 */
char *path_locate(const char *root, const char *name);
bool path_same_file(const char *a, const char *b);
