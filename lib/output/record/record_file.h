/*
 * The files of a recording. It grows as PATH.part, and replaces PATH only once it is whole; what
 * was there becomes PATH.old. A pipe or a device just gets the stream.
 */
#pragma once

#include "output/record/recorder.h"

struct record_file {
	const char *path;
	char *part; /* NULL for a pipe */
	int fd;
	bool published; /* PATH is from this run */
	char *note;	/* for the user, if something was moved */
};

#define RECORD_FILE_INIT ((struct record_file){.fd = -1})

/* "-" is stdout. */
int record_file_open(struct record_file *file, const char *path, struct error *err);
void record_file_release(struct record_file *file);

bool record_file_is_stdout(const struct record_file *file);
/* Makes what has been written survive a power cut. Returns -1 with errno. */
int record_file_sync(const struct record_file *file);
/* Makes PATH from the stream so far, and returns its size. */
int64_t record_file_publish(struct record_file *file, struct recorder *recorder, struct error *err);
void record_file_remove_part(const struct record_file *file);
