/* Where a BPF program would count or time, in place of a tracer and events. */
#pragma once

#include "event/subject.h"
#include "kernel/kernel.h"
#include "spec/spec.h"

/* Each hook is a program of its own, which takes time to load and attach. */
#define MAX_TALLY_HOOKS 16

struct tally_site {
	const char *function; /* or else it is a tracepoint */
	const struct format *format;
	int syscall; /* the number of the call that it is an event of, or -1 */
	const struct subject_rule *subject; /* or NULL */
	int subject_arg;		    /* which of the tracepoint's arguments is that task */
};

struct tally_sites {
	VEC(struct tally_site);
};

struct resolved_spec;

/* Fails, with only the cause as the message, if the run needs every event. The caller frees
 * `sites`. */
int resolve_tally(struct tally_sites *sites, const struct resolved_spec *resolved,
		  const struct kernel *kernel, const struct spec *spec, struct error *err);
