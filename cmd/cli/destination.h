/* The -o FILE of a command that may yet be refused, and must then leave the file as it was. */
#pragma once

#include "base/error.h"
#include "base/writer.h"

struct destination {
	struct writer out;
	const char *name;
	bool is_file; /* rather than stdout */
	bool created;
	bool is_paged;
};

/* NULL and "-" mean stdout. A file is checked, and made if need be, and emptied at its first flush.
 */
int destination_open(struct destination *to, const char *path, struct error *err);
/* The same, for results that are at hand: a file is emptied now, and NULL means the pager. */
int destination_open_paged(struct destination *to, const char *path, struct error *err);
/* Flushes and closes. Returns 0, or the exit status of a failure that it has printed. */
int destination_close(struct destination *to);
