/* An explanation as a recording keeps it: a kft:part record for each part, then a kft:slow_call. */
#pragma once

#include "event/explanation.h"

/* Takes one record. `stack` is the one whose kernel frames are in it, or NULL. */
typedef void record_writer(void *context, const void *record, uint32_t size,
			   const struct stack *stack);

int explanation_formats_add(struct formats *formats, struct error *err);
void explanation_write(const struct explanation *call, int tid, record_writer *write,
		       void *context);
/* Adds the event to `call` if it is such a record. True if that completes it. */
bool explanation_read(struct explanation *call, const struct event *event);
