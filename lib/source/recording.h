/* Reads a recording of any form. Nothing here touches tracefs, or trusts the file. */
#pragma once

#include "source/catalog.h"
#include "source/input.h"

struct recording;

/* One form of recording. Messages speak of the file as "it"; the caller adds its name. */
struct recording_form {
	const char *magic;
	size_t magic_len;
	/* Fills in the catalog, as far as a view needs it before the first event. */
	int (*open)(struct recording *recording, struct error *err);
	/*
	 * Gives the model's merge CPU buffers and pages, and says up to what time that is all.
	 * UINT64_MAX is the end. Damage is no failure here: it goes to recording_damaged(), and
	 * reading goes on.
	 */
	uint64_t (*feed)(struct recording *recording, struct merge *merge);
	void (*close)(struct recording *recording);
};

extern const struct recording_form stream_form, dat_form;

struct recording {
	char *name; /* for messages */
	struct input input;
	struct catalog catalog;
	const struct recording_form *form;
	struct pool *pool; /* NULL, or the threads that help to read it */
	bool seeks;	   /* so events outside these times may be left out */
	uint64_t from, to;
	uint64_t until;	      /* what the form last gave */
	bool is_behind;	      /* the model has not got that far */
	void *reader;	      /* the form's */
	uint64_t faults;      /* how many places are damaged */
	bool ends_early;      /* one of them is that a stream has no end */
	struct error fault;   /* the first of them */
	struct strings notes; /* what the user should know, though nothing is wrong */
};

#define RECORDING_INIT ((struct recording){.input.fd = -1})

/* "-" is stdin. PATH.part is read in place of PATH if it is newer, with a note. */
int recording_open(struct recording *recording, const char *path, struct error *err);
void recording_release(struct recording *recording);

/*
 * These come before it is played. The first has other cores help, if it is a finished file, and
 * gives their pool or NULL. Its formats and symbols then stay as they are, for any thread to use.
 */
struct pool *recording_share(struct recording *recording);
/* Lets it pass over other times, where nothing at those can bear on these. */
void recording_seek(struct recording *recording, uint64_t from, uint64_t to);

/* A model for it, to connect a sink to and to free. */
struct model *recording_model(struct recording *recording);
/* Delivers the next stretch of events, and returns false after the last. Then see `faults`. */
bool recording_play(struct recording *recording, struct model *model);

/* Replaces `out` with bytes of a seekable input. If they cannot be read, that is damage. */
bool recording_read_at(struct recording *recording, uint64_t at, size_t len, struct buf *out);
/* Notes that something is missing or wrong. Say what, and at which byte. */
void recording_damaged(struct recording *recording, const char *format, ...) PRINTF(2, 3);
