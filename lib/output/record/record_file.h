/*
 * Manages a recording's files. The stream is written to PATH.part. PATH is replaced only by a
 * complete file, and the old PATH becomes PATH.old. A pipe or a device gets only the stream.
 */
#pragma once

#include "output/record/recorder.h"

struct record_file {
	const char *path;
	char *part; /* NULL for a pipe */
	int fd;
	bool published; /* this run has already written PATH */
	char *note;	/* tells the user that a file was renamed */
};

#define RECORD_FILE_INIT ((struct record_file){.fd = -1})

/* "-" is stdout. */
int record_file_open(struct record_file *file, const char *path, struct error *err);
void record_file_release(struct record_file *file);

bool record_file_is_stdout(const struct record_file *file);
/* Flushes the written data to disk. On failure, returns -1 with errno set. */
int record_file_sync(const struct record_file *file);
/* A quarter of what the file can still grow by, up to `most` bytes. It is 0 for a pipe. */
uint64_t record_file_spare_room(const struct record_file *file, uint64_t most);
/* Converts the stream written so far to PATH, and returns the file size. */
int64_t record_file_publish(struct record_file *file, struct recorder *recorder, struct error *err);
void record_file_remove_part(const struct record_file *file);
