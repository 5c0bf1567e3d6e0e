/* The only code that changes tracefs. */
#pragma once

#include "kernel/tracefs.h"

/* Replaces the file's value with one line, or with `append` adds to it. */
int tracefs_write(const struct tracefs *fs, const char *path, const char *value, bool append,
		  struct error *err);
/* Creates the instance at "instances/NAME". It fails if that exists. */
int tracefs_mkdir(const struct tracefs *fs, const char *path, struct error *err);
/* An instance that is gone already is no failure. */
int tracefs_rmdir(const struct tracefs *fs, const char *path, struct error *err);

/*
 * Makes one kft's look at tracefs and its changes a single step to every other. The lock is on
 * tracefs itself, so it holds between containers too. Returns a descriptor to close, or -1.
 */
int tracefs_lock(const struct tracefs *fs, struct error *err);
