/* Which task a tracepoint is about, where that is not the task that writes it. */
#pragma once

#include "format/format.h"

struct subject_rule {
	const char *system, *name;
	const char *field;  /* holds the id of the task that the event is about */
	bool is_work;	    /* of the task that writes it; a switch away from a task is not */
	bool passes_filter; /* the kernel's set_event_pid keeps it for the sake of either task */
};

/* NULL for an event that is about the task that writes it. */
const struct subject_rule *subject_rule_for(const struct format *format);
/* Whether "system:name" usually fires in an interrupt or a kernel thread, whoever caused it. */
bool event_is_taskless(const char *name);
