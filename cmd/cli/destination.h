/* The -o FILE of a command that may yet be refused, and must then leave the file as it was. */
#pragma once

#include "base/writer.h"
#include "output/output_file.h"

struct destination {
	struct output_file file;
	struct writer out;
	bool is_named; /* by -o */
	bool is_file;  /* rather than stdout */

	/* Private. */
	bool created, is_paged;
	mode_t old_mode; /* of a file that has been made more private; or 0 */
};

/* NULL and "-" mean stdout. Add its inputs to `file`, and check that before any work is done. */
struct destination destination_for(const char *path);
/* A file is checked, and made if need be, and emptied at its first flush. */
int destination_open(struct destination *to, struct error *err);
/* The same, for results that are at hand: a file is emptied now, and no -o means the pager. */
int destination_open_paged(struct destination *to, struct error *err);
/* Flushes and closes. Returns 0, or the exit status of a failure that it has printed. */
int destination_close(struct destination *to);
