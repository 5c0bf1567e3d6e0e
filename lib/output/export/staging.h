/* An export is written under a hidden name, and gets its own only when it is whole. */
#pragma once

#include "output/output_file.h"

struct staging_request {
	struct output_file file;
	bool is_folder; /* of a CTF trace */
	bool is_binary;
	bool force;
};

struct staging {
	struct staging_request request;
	int fd;	      /* of the file or the folder to write */
	char *hidden; /* NULL for a pipe or a device, which is written as it is */

	/* Private. */
	char *final;	/* with links followed */
	bool is_inside; /* the folder exists, and stays */
};

#define STAGING_INIT ((struct staging){.fd = -1})

/* Refuses an output that must not be replaced. */
int staging_open(struct staging *staging, const struct staging_request *request, struct error *err);
/* A file with no name, on the same disk. */
int staging_scratch(const struct staging *staging, struct error *err);
int staging_commit(struct staging *staging, struct error *err);
/* For a write that failed with `code`. */
int staging_failed(const struct staging *staging, int code, struct error *err);
/* Removes what has not been committed. A signal's handler may call it. */
void staging_discard(const struct staging *staging);
/* The same, and frees it. */
void staging_release(struct staging *staging);
