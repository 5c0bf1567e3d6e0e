/* Reads a recording of any form. Nothing here touches tracefs, or trusts the file. */
#pragma once

#include "source/catalog.h"
#include "source/input.h"
#include "source/source.h"

struct recording;

/* One form of recording. Messages speak of the file as "it"; the caller adds its name. */
struct recording_form {
	const char *magic;
	size_t magic_len;
	/* Fills in the catalog, as far as a view needs it before the first event. */
	int (*open)(struct recording *recording, struct error *err);
	/*
	 * Gives the merge CPU buffers and pages, and says up to what time that is all.
	 * UINT64_MAX is the end. Damage is no failure here: it goes to recording_damaged(), and
	 * reading goes on.
	 */
	uint64_t (*feed)(struct recording *recording, struct merge *merge);
	void (*close)(struct recording *recording);
	void (*warn)(const struct recording *recording, diag_fn *say); /* optional */
	void (*survey)(struct recording *recording, bool may_wait);    /* optional */
};

/* A text has no magic: it is whatever else starts without a control character. */
extern const struct recording_form stream_form, dat_form, text_form;

#define RECORDING_FORMS_HINT \
	"kft reads what 'kft record' and 'trace-cmd record' write, and the text of a trace"

struct recording {
	struct source source;
	struct input input;
	struct catalog catalog;
	const struct recording_form *form;
	bool seeks; /* so events outside these times may be left out */
	uint64_t from, to;
	void *reader; /* the form's */
};

/*
 * "-" is stdin. PATH.part is read in place of PATH if it is newer, with a note. With `threads`,
 * other cores help to read a finished file.
 */
struct source *recording_open(const char *path, bool threads, struct error *err);
/* The same for a file that is open at its start. The caller keeps `fd`. */
struct source *recording_open_fd(int fd, const char *name, struct error *err);
/*
 * Opening a text looks only at its start. Before the first fill, this lets it look further ahead,
 * so that each event has one format, and a graph's first calls have their tasks. That may read a
 * whole file twice. With `may_wait`, a pipe has as long as it needs to give its start.
 */
void recording_survey(struct source *source, bool may_wait);
/* The descriptor that a source from recording_open() reads. */
int recording_fd(const struct source *source);

/* Replaces `out` with bytes of a seekable input. If they cannot be read, that is damage. */
bool recording_read_at(struct recording *recording, uint64_t at, size_t len, struct buf *out);
/* Notes that something is missing or wrong. Say what, and at which byte. */
void recording_damaged(struct recording *recording, const char *format, ...) PRINTF(2, 3);
