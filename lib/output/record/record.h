/* The output of kft record. */
#pragma once

#include "output/output.h"

/* Opens the file, before the output starts. It writes nowhere else. "-" is stdout. */
int record_open(struct output *output, const char *path, struct error *err);
/* In place of record_close(), if the output never started. */
void record_discard(struct output *output);
/* After the run: puts the recording in place, unless the run `failed` before it had an event. */
int record_close(struct output *output, bool failed, struct error *err);
