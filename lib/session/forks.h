/*
 * Shares the work of a table among threads. Each fork is a session of its own, with the same stages
 * and output. Its source is some of the whole trees of calls, and the parent's model gets the rest.
 */
#pragma once

#include "session/session.h"

/* Call it once the chain is built. NULL if the source, a stage or the output cannot be shared. */
struct forks *forks_new(struct session *parent);
/* False if the record is for the parent's model. */
bool forks_take(struct forks *forks, const struct record *record);
/* After the last record: adds the forks' figures to the parent's. */
void forks_merge(struct forks *forks);
/* `forks` may be NULL. */
void forks_free(struct forks *forks);
