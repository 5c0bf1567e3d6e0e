/* What the commands that trace live share: from a spec to a model that gets its pages. */
#pragma once

#include "cmd/cli/destination.h"
#include "output/view/view.h"
#include "source/live/resolver.h"
#include "source/live/run.h"

struct live {
	const struct spec *spec;
	struct kernel kernel;
	struct resolved_spec resolved;
	struct syscall_source *syscalls; /* NULL if none are traced, or tracepoints stand in */
	struct view_options view;	 /* as the spec asks */
	struct resolver resolver;
	struct model *model; /* connect a sink or a tap to it */
	struct {
		VEC(struct live_cpu_buffer {
			struct merge *merge;
			size_t number;
			bool is_internal;
		});
	} cpu_buffers; /* where each of the capture's goes */
	struct run_result result;
};

#define LIVE_INIT ((struct live){.kernel = KERNEL_INIT})

/* Checks the spec against the kernel, prints its notes, and changes nothing. */
int live_prepare(struct live *live, struct spec *spec, bool dry_run, struct error *err);
void live_release(struct live *live);

/* For --dry-run. Returns the exit status. */
int live_print_script(struct live *live, const char *output);

/* What a command does with the batches. It runs on the consumer's thread, and may return -1. */
struct live_user {
	void (*begin)(void *context); /* before each batch; may be NULL */
	int (*after_batch)(void *context, const struct batch *batch, bool names_changed);
	void *context;
	const _Atomic uint64_t *progress;
	int output_fd;
	bool keeps_stdout; /* so the command's goes to stderr */
};

/* If the output is stuck when kft is told to end, this does not return. */
int live_run(struct live *live, const struct live_user *user, struct error *err);
/* Says what was lost or, if nothing was lost and there were no `events`, why not. */
void live_explain(const struct live *live, uint64_t events, const char *lost_hint);
