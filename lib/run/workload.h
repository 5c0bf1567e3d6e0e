/* The user's command. It is forked first, so that its id is known, and execs once tracing is on. */
#pragma once

#include "base/error.h"

struct workload {
	const char *name;
	int pid;     /* 0 if there is none */
	int channel; /* to the child, until it is let go */
	bool started;
	bool ended;
	int status; /* as a shell gives it */
};

#define WORKLOAD_INIT ((struct workload){.channel = -1})

/* Whether there is no such program, on PATH or by its path. */
bool workload_is_missing(const char *name);
/* Fails with status 127 or 126 if the command cannot be found or run. */
int workload_fork(struct workload *workload, char **command, bool stdout_to_stderr,
		  struct error *err);
/* Returns once it has exec'd, or with the reason that it could not. */
int workload_start(struct workload *workload, struct error *err);
bool workload_has_ended(struct workload *workload);
void workload_signal(const struct workload *workload, int signal);
/* Waits for it to end. One that was never started ends at once. */
void workload_wait(struct workload *workload);
