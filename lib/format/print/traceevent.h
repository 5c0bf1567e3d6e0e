/*
 * Prints records with libtraceevent and its plugins. The library can crash or loop on a damaged
 * format or record, so it runs in a child process, which starts when it is first needed.
 */
#pragma once

#include <pthread.h>

#include "format/print/context.h"

/* One for each set of formats. Zeros are a valid start. */
struct traceevent {
	pthread_mutex_t lock;
	int pid, socket; /* of the child; `pid` is 0 if there is none */
	int crashes;
	struct map failed; /* the formats, by id, that the library could not print */
};

/* Adds the record's text, escaped. After one failure, it returns false for that whole format. */
bool traceevent_print(struct traceevent *library, struct buf *out,
		      const struct print_context *context);
void traceevent_release(struct traceevent *library);
