/* The rules for any file that a command writes: what it may replace, and who may read it. */
#pragma once

#include <sys/stat.h>

#include "source/source.h"

struct output_file {
	const char *path;  /* "-" is stdout */
	bool is_recording; /* so it may replace one */
	struct stat inputs[2];
	size_t input_count; /* 0 for a live trace */
};

/* The output must not replace this recording, or be open to more users than it is. */
void output_file_add_input(struct output_file *file, const struct source *recording);
/*
 * Refuses an input, a recording, and a path that another user controls. Otherwise returns flags to
 * add to open()'s.
 */
int output_file_check(const struct output_file *file, struct error *err);

/* Whether it is a pipe, a device or an open descriptor, which is written as it is. */
bool output_file_is_direct(const struct output_file *file);
/* Checks and opens such a file, and returns a new descriptor. */
int output_file_open_direct(const struct output_file *file, struct error *err);

/* The widest mode for the file that is open as `fd`. It depends on that file's group. */
mode_t output_file_mode(const struct output_file *file, int fd);
/* Gives a file that kft has just made its owner and its mode, which is returned. */
mode_t output_file_adopt(const struct output_file *file, int fd);

/* For an open() or a write that failed with `code`. */
int output_file_failed(const char *path, int code, struct error *err);
/* Adds only the hint for `err->code`, if there is one. */
int output_file_hint(struct error *err);
