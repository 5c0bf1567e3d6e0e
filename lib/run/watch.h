/* What ends a run: a signal, the time, a closed pipe, or the end of the command or the target. */
#pragma once

#include <signal.h>

#include "run/workload.h"
#include "spec/spec.h"

struct watched_task {
	int handle;
	bool whole_process;
};

struct watch {
	int signal_fd;
	sigset_t old_mask;
	int output_fd; /* a closed pipe shows here even while nothing is written; or -1 */
	struct {
		VEC(struct watched_task);
	} tasks;
	uint64_t tasks_checked;
	int signal;	/* the one that ended the run, or 0 */
	bool snapshots; /* SIGUSR2 asks for one */
	bool wants_snapshot;
	bool from_a_tty; /* so the command has had it too */
};

#define WATCH_INIT ((struct watch){.signal_fd = -1, .output_fd = -1})

/* From here on, signals that would end kft are only noted. Call it before any thread starts. */
int watch_begin(struct watch *watch, const struct spec *spec, int output_fd, struct error *err);
/* Sleeps until a signal comes, or the nanoseconds are up. */
void watch_sleep(const struct watch *watch, uint64_t longest);
/* Whether a signal has asked for the end. */
bool watch_signalled(struct watch *watch);
bool watch_output_closed(const struct watch *watch);
/* Whether there is a -p or --tid, and all of those have ended. */
bool watch_target_gone(struct watch *watch);
/* Signals act as they did before. */
void watch_release(struct watch *watch);
