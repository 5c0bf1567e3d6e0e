/* An open recording of libkft, which gives either events or one table. */
#pragma once

#include "api/kft.h"
#include "base/mem_scope.h"
#include "session/session.h"

struct kft_recording {
	struct mem_scope scope;
	struct spec spec;
	struct source *source; /* until the session takes it over */
	struct session session;
	struct queue *queue; /* NULL until the first kft_next() */
	bool has_begun, has_more;
	struct error error;	  /* its message is empty if there is none */
	const char *name, *value; /* the arguments of the call in progress */
};

/* Call these in the scope's work. */
int recording_start(struct kft_recording *self, const struct output_type *type, size_t step_records,
		    struct error *err);
/* Sets the recording's error. */
void recording_refuse(struct kft_recording *self, const struct error *err);
/* After the last step: sets it if a filter has matched nothing, or the file is damaged. */
void recording_check_end(struct kft_recording *self);
