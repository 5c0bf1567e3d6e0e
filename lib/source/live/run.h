/* A live run, from the first change to tracefs to the last undo. */
#pragma once

#include "plan/resolved_spec.h"
#include "source/live/syscall_source.h"
#include "source/live/tally_source.h"
#include "source/source.h"

struct run_request {
	const struct kernel *kernel;
	const struct spec *spec;
	const struct resolved_spec *resolved;
	struct syscall_source *syscalls; /* loaded, or NULL */
	struct tally_source *tallies;	 /* attached, or NULL */
	const struct consumer *consumer;
	/* Takes what is captured, on a thread of its own. */
	void (*consume)(void *context, struct spool *spool);
	void *context;
	diag_fn *say;
};

struct run_result {
	bool traced;		 /* tracing was on for a time */
	bool disturbed;		 /* another tool changed a setting, and a warning has said so */
	uint64_t explained_loss; /* events lost to other causes than a full buffer, likewise */
	bool output_closed;
	bool abandoned; /* the consumer is stuck, and still owns its context */
	int status;	/* for kft to exit with, if nothing else fails */
};

/* Whatever happens, tracefs is put back before this returns, or else it fails. */
int run_trace(const struct run_request *request, struct run_result *result, struct error *err);
